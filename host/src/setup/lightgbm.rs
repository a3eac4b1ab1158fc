//! Finding LightGBM's library, or fetching it out of its wheel.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use host_blend::LIGHTGBM_VERSION;

use super::plugins::BESIDE_HOST;
use super::wheel::Wheel;
use super::{cache, variable};

/// The library's file name, in the wheel and beside the host.
pub const FILE: &str = "lib_lightgbm.so";

const VARIABLE: &str = "LIGHTGBM_LIBRARY";

/// Looks at `LIGHTGBM_LIBRARY`, beside the host, then in the cache.
pub fn find() -> Result<Option<PathBuf>> {
    if let Some(given) = variable(VARIABLE) {
        let path = std::path::absolute(&given)?;
        ensure!(
            path.is_file(),
            "{VARIABLE} is {given}, which is not a file; unset it, and host fetches its own"
        );
        return Ok(Some(path));
    }
    let beside = env::current_exe()?.with_file_name(BESIDE_HOST).join(FILE);
    if beside.is_file() {
        return Ok(Some(beside));
    }
    Ok(Some(fetched()?).filter(|path| path.is_file()))
}

pub fn find_or_fetch() -> Result<PathBuf> {
    if let Some(found) = find()? {
        return Ok(found);
    }
    let wheel = Wheel {
        title: &format!("LightGBM {LIGHTGBM_VERSION}"),
        variable: VARIABLE,
        packages: &["--no-deps", &format!("lightgbm=={LIGHTGBM_VERSION}")],
    };
    let path = fetched()?;
    wheel.fetch(&home()?, || path.is_file())?;
    Ok(path)
}

fn home() -> Result<PathBuf> {
    Ok(cache()?.join(format!("lightgbm-{LIGHTGBM_VERSION}")))
}

fn fetched() -> Result<PathBuf> {
    Ok(home()?.join("lightgbm/lib").join(FILE))
}

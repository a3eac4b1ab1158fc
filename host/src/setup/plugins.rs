//! Finding a plugin's library, or building it from the carried sources.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use fs_err as fs;

use super::libtorch::Libtorch;
use super::{cache, run_tool, sources, variable};
use crate::error::unknown;
use crate::files::{self, Lock};
use crate::recipe::Recipe;

/// The folder of ready-built plugins, beside the `host` binary.
pub const BESIDE_HOST: &str = "plugins";

#[derive(Debug, Clone)]
pub struct Library {
    pub path: PathBuf,
    /// Whether it was built from the sources that this host carries.
    pub from_sources: bool,
}

pub fn file_name(plugin: &str) -> String {
    format!("lib{}.so", plugin.replace('-', "_"))
}

/// The library that a recipe names, built first if need be.
pub fn for_recipe(recipe: &Recipe, libtorch: &Libtorch) -> Result<Library> {
    let name = recipe.plugin.as_str();
    let blame = |message: String| recipe.blame(&["plugin".to_owned()], &message);
    if name.contains(['/', '.']) {
        let path = recipe.path_at("plugin", name);
        if !path.is_file() {
            return Err(blame(format!("there is no file {}", path.display())));
        }
        return Ok(ready_built(path));
    }
    let built_in = sources::plugins()?;
    if find(name)?.is_none() && !built_in.iter().any(|known| known == name) {
        let unknown = unknown("plugin", name, built_in.iter().map(String::as_str));
        return Err(blame(format!("{unknown}; or add its folder to HOST_PLUGINS")));
    }
    find_or_build(name, libtorch)
}

/// Looks in the folders of `HOST_PLUGINS`, beside the host, then among earlier builds.
pub fn find(name: &str) -> Result<Option<Library>> {
    let listed = variable("HOST_PLUGINS");
    let beside = env::current_exe()?.with_file_name(BESIDE_HOST);
    let folders = listed.iter().flat_map(env::split_paths).chain([beside]);
    let paths = folders.map(|folder| folder.join(file_name(name)));
    let mut candidates = paths.map(ready_built).chain([built(name)?]);
    Ok(candidates.find(|library| library.path.is_file()))
}

pub fn find_or_build(name: &str, libtorch: &Libtorch) -> Result<Library> {
    if let Some(found) = find(name)? {
        return Ok(found);
    }
    let (cache, library) = (cache()?, built(name)?);
    let _lock = Lock::take(&cache.join("build.lock"), "building a plugin")?;
    if !library.path.is_file() {
        tracing::info!("building the {name} plugin; the first build takes some minutes");
        let workspace = cache.join("sources");
        sources::lay_out(&workspace)?;
        let target = variable("CARGO_TARGET_DIR").map(std::path::absolute);
        let target = target.transpose()?.unwrap_or_else(|| cache.join("target"));
        let mut build = cargo(libtorch);
        build.args(["build", "--release", "--package", name]);
        build.arg("--target-dir").arg(&target).current_dir(workspace);
        run_tool(&mut build, "plugins need Rust and a C++ compiler")?;
        let made = fs::read(target.join("release").join(file_name(name)))?;
        files::write_whole(&library.path, &made)?;
    }
    Ok(library)
}

/// Cargo, set up to compile against libtorch.
pub fn cargo(libtorch: &Libtorch) -> Command {
    let mut cargo = Command::new(variable("CARGO").unwrap_or_else(|| "cargo".to_owned()));
    cargo.env("LIBTORCH", &libtorch.folder);
    // torch-sys would prefer these to `LIBTORCH`.
    for name in ["LIBTORCH_USE_PYTORCH", "LIBTORCH_INCLUDE", "LIBTORCH_LIB"] {
        cargo.env_remove(name);
    }
    cargo
}

fn ready_built(path: PathBuf) -> Library {
    let from_sources = false;
    Library { path, from_sources }
}

fn built(name: &str) -> Result<Library> {
    let file = Path::new(&sources::DIGEST[..16]).join(file_name(name));
    Ok(Library { path: cache()?.join("plugins").join(file), from_sources: true })
}

//! The one place in the cache where plugins are compiled, so that they share the compiled SDK.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fs_err as fs;
use host_abi::Digest;

use super::library::file_name;
use super::libtorch::Libtorch;
use super::{cache, variable};
use crate::files::{self, Lock};
use crate::sources::{MANIFEST, Sources};

pub const LOCK_FILE: &str = "Cargo.lock";

/// Sources laid out for cargo. One process has it at a time.
pub struct Workshop<'a> {
    folder: PathBuf,
    target: PathBuf,
    libtorch: &'a Libtorch,
    _lock: Lock,
}

impl<'a> Workshop<'a> {
    pub fn open(sources: &Sources, libtorch: &'a Libtorch) -> Result<Self> {
        let cache = cache()?;
        let lock = Lock::take(&cache.join("build.lock"), "building a plugin")?;
        let folder = cache.join("sources");
        sources.lay_out(&folder)?;
        let target = variable("CARGO_TARGET_DIR").map(std::path::absolute);
        let target = target.transpose()?.unwrap_or_else(|| cache.join("target"));
        Ok(Self { folder, target, libtorch, _lock: lock })
    }

    /// The bytes of a plugin's library, or `None` after cargo has shown why it does not compile.
    pub fn compile(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let wait = if self.target.exists() { "" } else { "; this first build takes some minutes" };
        tracing::info!("building the {name} plugin{wait}");
        // Cargo puts no hash in a plugin's file name. Where a checkout shares the target folder,
        // each build would take the other's library for its own, unless that is gone.
        let made = self.target.join("release/deps").join(file_name(name));
        files::if_present(fs::remove_file(&made))?;
        if !self.run("build", name)? {
            return Ok(None);
        }
        let bytes = fs::read(&made)?;
        fs::remove_file(made)?;
        Ok(Some(bytes))
    }

    /// Whether a plugin's tests pass.
    pub fn test(&self, name: &str) -> Result<bool> {
        self.run("test", name)
    }

    /// The versions that cargo has chosen.
    pub fn locked(&self) -> Result<Vec<u8>> {
        Ok(fs::read(self.folder.join(LOCK_FILE))?)
    }

    /// Compilers put their versions, their flags and the paths of sources into what they make.
    pub fn toolchain(&self) -> Digest {
        let version = |tool: &str| {
            let output = Command::new(tool).arg("--version").current_dir(&self.folder).output();
            output.map(|output| output.stdout).unwrap_or_default()
        };
        let steers_a_build = |name: &str| {
            ["CARGO_HOME", "CARGO_PROFILE", "CC", "CXX", "HOME", "RUSTC"]
                .iter()
                .any(|start| name.starts_with(start))
                || name.ends_with("FLAGS")
        };
        let variables: BTreeMap<_, _> =
            env::vars_os().filter(|(name, _)| steers_a_build(&name.to_string_lossy())).collect();
        let versions = ["rustc", "cc", "c++", "ld"].map(version);
        let places: [&Path; 3] = [&self.folder, &self.target, &self.libtorch.folder];
        Digest::of(format!("{versions:?} {variables:?} {places:?}"))
    }

    /// Cargo prints all on stderr, since stdout is for the answer.
    fn run(&self, action: &str, name: &str) -> Result<bool> {
        let mut cargo = cargo(self.libtorch)?;
        cargo.args([action, "--release", "--manifest-path"]);
        cargo.arg(Path::new("plugins").join(name).join(MANIFEST));
        cargo.arg("--target-dir").arg(&self.target).current_dir(&self.folder);
        let status = cargo.env("CARGO_INCREMENTAL", "0").stdout(std::io::stderr()).status();
        Ok(status.context("cannot start cargo; plugins need Rust and a C++ compiler")?.success())
    }
}

/// Cargo, set up to compile against libtorch.
pub fn cargo(libtorch: &Libtorch) -> Result<Command> {
    let mut cargo = Command::new(variable("CARGO").unwrap_or_else(|| "cargo".to_owned()));
    cargo.env("LIBTORCH", &libtorch.folder);
    // torch-sys would prefer these to `LIBTORCH`.
    for name in ["LIBTORCH_USE_PYTORCH", "LIBTORCH_INCLUDE", "LIBTORCH_LIB"] {
        cargo.env_remove(name);
    }
    // Test binaries link libtorch directly, with no host to open it for them.
    let earlier = variable("LD_LIBRARY_PATH");
    let earlier = earlier.iter().flat_map(env::split_paths);
    let path = env::join_paths([libtorch.folder.join("lib")].into_iter().chain(earlier))?;
    cargo.env("LD_LIBRARY_PATH", path);
    Ok(cargo)
}

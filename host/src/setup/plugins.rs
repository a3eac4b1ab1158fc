//! Finding a plugin's library, or building it from the carried sources.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use fs_err as fs;
use host_abi::Digest;

use super::libtorch::Libtorch;
use super::{cache, run_tool, sources, variable};
use crate::error::unknown;
use crate::files::{self, Lock};
use crate::recipe::Recipe;

/// The folder of ready-built plugins, beside the `host` binary.
pub const BESIDE_HOST: &str = "plugins";
/// The extension of the note beside a built plugin.
const TOOLCHAIN: &str = "toolchain";

#[derive(Debug, Clone)]
pub struct Library {
    pub path: PathBuf,
    /// For one that this host compiled: the digest of all that decides its bytes besides its source.
    pub toolchain: Option<Digest>,
}

impl Library {
    pub fn ready_built(path: PathBuf) -> Self {
        Self { path, toolchain: None }
    }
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
        return Ok(Library::ready_built(path));
    }
    if !is_installed(name)? {
        let unknown = unknown("plugin", name, sources::plugins()?.iter().map(String::as_str));
        return Err(blame(format!("{unknown}; or add its folder to HOST_PLUGINS")));
    }
    find_or_build(name, libtorch)
}

/// Whether a plugin of this name, which is no path, is built in or lies where plugins are looked for.
pub fn is_installed(name: &str) -> Result<bool> {
    Ok(!name.contains(['/', '.'])
        && (find(name)?.is_some() || sources::plugins()?.iter().any(|known| known == name)))
}

/// Looks in the folders of `HOST_PLUGINS`, beside the host, then among earlier builds.
pub fn find(name: &str) -> Result<Option<Library>> {
    let listed = variable("HOST_PLUGINS");
    let beside = env::current_exe()?.with_file_name(BESIDE_HOST);
    let folders = listed.iter().flat_map(env::split_paths).chain([beside]);
    let paths = folders.map(|folder| folder.join(file_name(name)));
    let mut candidates = paths.map(Library::ready_built).chain(built_earlier(name)?);
    Ok(candidates.find(|library| library.path.is_file()))
}

pub fn find_or_build(name: &str, libtorch: &Libtorch) -> Result<Library> {
    if let Some(found) = find(name)? {
        return Ok(found);
    }
    build(name, sources::ARCHIVE, libtorch)
}

/// Compiles a plugin from an archive of sources, into the cache.
pub fn build(name: &str, archive: &[u8], libtorch: &Libtorch) -> Result<Library> {
    ensure!(!name.contains(['/', '.']) && !name.starts_with('-'), "`{name}` is no plugin's name");
    let (cache, path) = (cache()?, built(name, &Digest::of(archive).to_string())?);
    let _lock = Lock::take(&cache.join("build.lock"), "building a plugin")?;
    tracing::info!("building the {name} plugin; the first build takes some minutes");
    let workspace = cache.join("sources");
    sources::lay_out(archive, &workspace)?;
    let target = variable("CARGO_TARGET_DIR").map(std::path::absolute);
    let target = target.transpose()?.unwrap_or_else(|| cache.join("target"));
    // Cargo puts no hash in a plugin's file name. Where a checkout shares the target folder, each
    // build would take the other's library for its own, unless that is gone.
    let made = target.join("release/deps").join(file_name(name));
    files::if_present(fs::remove_file(&made))?;
    let mut build = cargo(libtorch);
    build.args(["build", "--release", "--package", name]).env("CARGO_INCREMENTAL", "0");
    build.arg("--target-dir").arg(&target).current_dir(&workspace);
    run_tool(&mut build, "plugins need Rust and a C++ compiler")?;

    let toolchain = toolchain(&workspace, &[&workspace, &target, &libtorch.folder]);
    files::write_whole(&path, &fs::read(&made)?)?;
    fs::remove_file(made)?;
    files::write_whole(&path.with_extension(TOOLCHAIN), &serde_json::to_vec(&toolchain)?)?;
    Ok(Library { path, toolchain: Some(toolchain) })
}

/// Compilers put their versions, their flags and the paths of sources into what they make.
fn toolchain(workspace: &Path, places: &[&Path]) -> Digest {
    let version = |tool: &str| {
        let output = Command::new(tool).arg("--version").current_dir(workspace).output();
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
    Digest::of(format!("{:?} {variables:?} {places:?}", ["rustc", "cc", "c++", "ld"].map(version)))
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

fn built(name: &str, sources: &str) -> Result<PathBuf> {
    Ok(cache()?.join("plugins").join(&sources[..16]).join(file_name(name)))
}

fn built_earlier(name: &str) -> Result<Option<Library>> {
    let path = built(name, sources::DIGEST)?;
    let toolchain = files::read_json(&path.with_extension(TOOLCHAIN)).ok();
    Ok(toolchain.map(|toolchain| Library { path, toolchain: Some(toolchain) }))
}

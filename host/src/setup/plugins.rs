//! Finding a plugin's library, or building it from sources.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use host_abi::Digest;

use super::library::{Library, Provenance, file_name};
use super::libtorch::Libtorch;
use super::project::Project;
use super::workshop::Workshop;
use super::{cache, variable};
use crate::recipe::{Recipe, is_path};
use crate::sources::{self, Sources};
use crate::words::unknown;

/// The folder of ready-built plugins, beside the `host` binary.
pub const BESIDE_HOST: &str = "plugins";

/// The library that a recipe names, built first if need be.
pub fn for_recipe(recipe: &Recipe, libtorch: &Libtorch) -> Result<Library> {
    let name = recipe.plugin.as_str();
    let blame = |message: String| recipe.blame("plugin", &message);
    if is_path(name) {
        let path = recipe.path_at("plugin", name);
        if path.is_dir() {
            return Project::open(&path).map_err(|why| blame(format!("{why:#}")))?.build(libtorch);
        }
        let absent = format!("there is no file or folder {}", path.display());
        return Library::at(path).ok_or_else(|| blame(absent));
    }
    if !is_installed(name)? {
        let unknown = unknown("plugin", name, sources::plugins()?.iter().map(String::as_str));
        return Err(blame(format!(
            "{unknown}; give your own by its path, or `host plugin build` it"
        )));
    }
    find_or_build(name, libtorch)
}

/// Whether a plugin of this name, which is no path, is built in or lies where plugins are looked for.
pub fn is_installed(name: &str) -> Result<bool> {
    Ok(!is_path(name) && (is_built_in(name)? || find(name)?.is_some()))
}

pub fn is_built_in(name: &str) -> Result<bool> {
    Ok(sources::plugins()?.iter().any(|known| known == name))
}

/// Looks in the folders of `HOST_PLUGINS`, beside the host, then among earlier builds.
pub fn find(name: &str) -> Result<Option<Library>> {
    let listed = variable("HOST_PLUGINS");
    let beside = env::current_exe()?.with_file_name(BESIDE_HOST);
    let mut folders = listed.iter().flat_map(env::split_paths).chain([beside]);
    if let Some(found) = folders.find_map(|folder| Library::at(folder.join(file_name(name)))) {
        return Ok(Some(found));
    }
    let earlier = if is_built_in(name)? { built_from(sources::DIGEST)? } else { installed()? };
    Ok(Library::at(earlier.join(file_name(name))).filter(|it| it.provenance.is_some()))
}

pub fn find_or_build(name: &str, libtorch: &Libtorch) -> Result<Library> {
    if let Some(found) = find(name)? {
        return Ok(found);
    }
    build(name, sources::ARCHIVE, libtorch)
}

/// Compiles a plugin from an archive of sources, into the cache. The archive of a user's plugin
/// holds no other, and its recipe may have named it by a path.
pub fn build(name: &str, archive: &[u8], libtorch: &Libtorch) -> Result<Library> {
    let sources = Sources::read(archive)?;
    let name = match &sources.plugins()[..] {
        [only] => only.clone(),
        all => (all.iter().find(|known| *known == name).cloned())
            .with_context(|| format!("the sources have no plugin `{name}`"))?,
    };
    let workshop = Workshop::open(&sources, libtorch)?;
    let bytes = workshop.compile(&name)?;
    let bytes = bytes.context("cargo failed (see above); plugins need Rust and a C++ compiler")?;
    let provenance = Provenance { source: archive.to_vec(), toolchain: workshop.toolchain() };
    let folder = built_from(&Digest::of(archive).to_string())?;
    Library::write(folder.join(file_name(&name)), &bytes, Some(provenance))
}

/// Where `host plugin build` leaves users' plugins, for recipes to name.
pub fn installed() -> Result<PathBuf> {
    Ok(cache()?.join("plugins/installed"))
}

fn built_from(sources: &str) -> Result<PathBuf> {
    Ok(cache()?.join("plugins").join(&sources[..16]))
}

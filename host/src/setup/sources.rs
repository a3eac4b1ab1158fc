//! The sources of the SDK, the plugins and the recipes, which the binary carries.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fs_err as fs;
use walkdir::WalkDir;

use crate::files;

/// A tar archive of a cargo workspace, made by `build.rs`.
pub const ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sources.tar"));
pub const DIGEST: &str = env!("SOURCES_DIGEST");

/// The text of each built-in recipe, by name.
pub fn recipes() -> Result<BTreeMap<String, String>> {
    let recipe = |(path, text): (PathBuf, String)| {
        let name = path.to_str()?.strip_prefix("solutions/")?;
        Some((name.strip_suffix(".toml")?.to_owned(), text))
    };
    Ok(contents(ARCHIVE)?.into_iter().filter_map(recipe).collect())
}

/// The names of the built-in plugins.
pub fn plugins() -> Result<Vec<String>> {
    let plugin = |path: PathBuf| {
        let name = path.to_str()?.strip_prefix("plugins/")?;
        let name = name.strip_suffix("/Cargo.toml")?;
        // A crate further down is a part of its plugin.
        (!name.contains('/')).then(|| name.to_owned())
    };
    Ok(contents(ARCHIVE)?.into_keys().filter_map(plugin).collect())
}

/// Makes `folder` hold exactly an archive's sources. Unchanged files stay, so cargo rebuilds the least.
pub fn lay_out(archive: &[u8], folder: &Path) -> Result<()> {
    let contents = contents(archive)?;
    for (path, text) in &contents {
        let path = folder.join(path);
        if !fs::read_to_string(&path).is_ok_and(|old| old == *text) {
            files::make_parent(&path)?;
            fs::write(path, text)?;
        }
    }
    for entry in WalkDir::new(folder).min_depth(1).contents_first(true) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            // Fails, as it should, for a folder that still holds something.
            fs::remove_dir(entry.path()).ok();
        } else if !contents.contains_key(entry.relative_path()) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

fn contents(archive: &[u8]) -> Result<BTreeMap<PathBuf, String>> {
    let mut contents = BTreeMap::new();
    for entry in tar::Archive::new(archive).entries()? {
        let (mut entry, mut text) = (entry?, String::new());
        entry.read_to_string(&mut text)?;
        let path = entry.path()?.into_owned();
        ensure!(
            files::is_inside(&path),
            "the sources name {}, outside their folder",
            path.display()
        );
        contents.insert(path, text);
    }
    Ok(contents)
}

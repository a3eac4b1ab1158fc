//! The sources of the SDK, the plugins and the recipes, which the binary carries.

pub mod archive;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fs_err as fs;
use walkdir::WalkDir;

use crate::files;

/// A tar archive of a cargo workspace, made by `build.rs`. A constant would be in the binary once
/// for each module that uses it.
pub static ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sources.tar"));
pub const DIGEST: &str = env!("SOURCES_DIGEST");
pub const MANIFEST: &str = "Cargo.toml";

/// The text of each built-in recipe, by name.
pub fn recipes() -> Result<BTreeMap<String, String>> {
    let recipe = |(path, text): (PathBuf, Vec<u8>)| {
        let name = path.to_str()?.strip_prefix("solutions/")?;
        Some((name.strip_suffix(".toml")?.to_owned(), String::from_utf8(text).ok()?))
    };
    Ok(Sources::read(ARCHIVE)?.0.into_iter().filter_map(recipe).collect())
}

/// The names of the built-in plugins.
pub fn plugins() -> Result<Vec<String>> {
    Ok(Sources::read(ARCHIVE)?.plugins())
}

/// The files of a cargo workspace that has each plugin in `plugins/NAME`.
pub struct Sources(pub BTreeMap<PathBuf, Vec<u8>>);

impl Sources {
    pub fn read(archive: &[u8]) -> Result<Self> {
        let mut contents = BTreeMap::new();
        for entry in tar::Archive::new(archive).entries()? {
            let (mut entry, mut content) = (entry?, Vec::new());
            entry.read_to_end(&mut content)?;
            let path = entry.path()?.into_owned();
            ensure!(
                files::is_inside(&path),
                "the sources name {}, outside their folder",
                path.display()
            );
            contents.insert(path, content);
        }
        Ok(Self(contents))
    }

    /// The carried ones, without the plugins and their recipes.
    pub fn sdk() -> Result<Self> {
        let mut sources = Self::read(ARCHIVE)?;
        let plugins = sources.plugins();
        // Cargo would warn of their settings in the profile.
        let text = sources.0.entry(MANIFEST.into()).or_default();
        let mut manifest: toml::Value = toml::from_slice(text)?;
        if let Some(packages) = manifest["profile"]["release"]["package"].as_table_mut() {
            packages.retain(|name, _| plugins.iter().all(|plugin| plugin != name));
        }
        *text = toml::to_string(&manifest)?.into_bytes();
        sources.0.retain(|path, _| !path.starts_with("plugins") && !path.starts_with("solutions"));
        Ok(sources)
    }

    pub fn to_archive(&self) -> Result<Vec<u8>> {
        let mut archive = tar::Builder::new(Vec::new());
        for (path, content) in &self.0 {
            archive::append(&mut archive, path, content)?;
        }
        Ok(archive.into_inner()?)
    }

    pub fn plugins(&self) -> Vec<String> {
        let plugin = |path: &PathBuf| {
            let name = path.to_str()?.strip_prefix("plugins/")?;
            let name = name.strip_suffix("/Cargo.toml")?;
            // A crate further down is a part of its plugin.
            (!name.contains('/')).then(|| name.to_owned())
        };
        self.0.keys().filter_map(plugin).collect()
    }

    /// Makes `folder` hold exactly these. Unchanged files stay, so cargo rebuilds the least.
    pub fn lay_out(&self, folder: &Path) -> Result<()> {
        for (path, content) in &self.0 {
            let path = folder.join(path);
            if !fs::read(&path).is_ok_and(|old| old == *content) {
                files::make_parent(&path)?;
                fs::write(path, content)?;
            }
        }
        for entry in WalkDir::new(folder).min_depth(1).contents_first(true) {
            let entry = entry?;
            if entry.file_type().is_dir() {
                // Fails, as it should, for a folder that still holds something.
                fs::remove_dir(entry.path()).ok();
            } else if !self.0.contains_key(entry.relative_path()) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

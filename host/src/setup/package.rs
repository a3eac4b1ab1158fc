//! A folder from which `host` runs with no Rust: the binary, and beside it what it would build.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::library::{Library, file_name};
use super::lightgbm;
use super::plugins::BESIDE_HOST;
use crate::files;
use crate::sources;

pub struct Package<'a>(pub &'a Path);

impl Package<'_> {
    pub fn add_host(&self) -> Result<()> {
        files::write_whole(&self.0.join("LICENSE"), include_bytes!("../../../LICENSE"))?;
        files::copy_whole(&std::env::current_exe()?, &self.0.join("host"))
    }

    /// Its source comes along, so that runs from the package can be audited with `--rebuild`.
    pub fn add_plugin(&self, name: &str, library: &Library) -> Result<Library> {
        library.copy_to(self.beside_host(&file_name(name)))
    }

    pub fn add_lightgbm(&self, library: &Path) -> Result<()> {
        files::copy_whole(library, &self.beside_host(lightgbm::FILE))
    }

    /// Copies of the built-in recipes, to read and to start one's own from.
    pub fn add_recipes(&self) -> Result<()> {
        sources::recipes()?.into_iter().try_for_each(|(name, text)| {
            files::write_whole(&self.0.join(format!("solutions/{name}.toml")), text.as_bytes())
        })
    }

    fn beside_host(&self, file: &str) -> PathBuf {
        self.0.join(BESIDE_HOST).join(file)
    }
}

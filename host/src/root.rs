//! The folder that holds a registry and its store.

use std::path::{self, Path, PathBuf};

use anyhow::Result;

use crate::error::bad_input;
use crate::store::Store;

pub const REGISTRY_FILE: &str = "registry.toml";
const SIGNATURES_FOLDER: &str = "host-signatures";
const STORE_FOLDER: &str = "host-store";

pub struct Root {
    pub folder: PathBuf,
    pub store: Store,
    /// Whether it is thrown away, so that nobody will look at what is in it.
    pub is_scratch: bool,
}

impl Root {
    /// The given folder, else the nearest one upward with a registry, else the current one.
    pub fn find(given: Option<&Path>) -> Result<Self> {
        let folder = if let Some(folder) = given {
            path::absolute(folder)?
        } else {
            let here = std::env::current_dir()?;
            let has_registry = |folder: &&Path| folder.join(REGISTRY_FILE).is_file();
            let found = here.ancestors().find(has_registry);
            found.unwrap_or(&here).to_owned()
        };
        if let Some(file) = folder.ancestors().find(|it| it.is_file()) {
            return Err(bad_input!("{} is a file; --root takes a folder", file.display()));
        }
        let store = Store::new(folder.join(STORE_FOLDER));
        Ok(Self { folder, store, is_scratch: false })
    }

    pub fn registry(&self) -> PathBuf {
        self.folder.join(REGISTRY_FILE)
    }

    pub fn signatures(&self) -> PathBuf {
        self.folder.join(SIGNATURES_FOLDER)
    }

    /// Whether a file or folder is a root's own, and so no part of any data that it lies among.
    pub fn owns(name: &str) -> bool {
        [REGISTRY_FILE, STORE_FOLDER, SIGNATURES_FOLDER].contains(&name)
    }
}

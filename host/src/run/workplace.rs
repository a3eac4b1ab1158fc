//! Where a task works, and its files' way from there into the store.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use fs_err as fs;
use host_abi::Digest;

use crate::files;
use crate::store::Store;

pub struct Workplace(pub PathBuf);

impl Workplace {
    pub fn output(&self) -> PathBuf {
        self.0.join("output")
    }

    pub fn state(&self) -> PathBuf {
        self.0.join("state")
    }

    /// With `resumes`, what an earlier try left stays.
    pub fn prepare(&self, resumes: bool) -> Result<()> {
        if !resumes {
            self.clear()?;
        }
        fs::create_dir_all(self.output())?;
        Ok(fs::create_dir_all(self.state())?)
    }

    pub fn clear(&self) -> Result<()> {
        files::if_present(fs::remove_dir_all(&self.0))?;
        Ok(())
    }

    /// The digests of the files that the task wrote.
    pub fn written(&self) -> Result<BTreeMap<String, Digest>> {
        let mut written = BTreeMap::new();
        for entry in fs::read_dir(self.output())? {
            let entry = entry?;
            written.insert(
                entry.file_name().to_string_lossy().into_owned(),
                Digest::of_file(&entry.path())?,
            );
        }
        Ok(written)
    }

    /// Moves the files into the store. If that is cut off, it can be done again.
    pub fn hand_in(&self, written: &BTreeMap<String, Digest>, store: &Store) -> Result<()> {
        for (name, digest) in written {
            let file = self.output().join(name);
            if file.exists() {
                store.take(&file, *digest)?;
            }
        }
        self.clear()
    }
}

//! A plugin's library, and the files beside it that say how it was made.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use host_abi::Digest;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::sources;

const NOTE: &str = "json";
const SOURCE: &str = "tar";

#[derive(Debug, Clone)]
pub struct Library {
    pub path: PathBuf,
    /// Known for one that a host compiled.
    pub provenance: Option<Provenance>,
}

/// What a library was compiled from, and with.
#[derive(Debug, Clone)]
pub struct Provenance {
    /// An archive of [`Sources`](crate::sources::Sources).
    pub source: Vec<u8>,
    /// The digest of all that decides the library's bytes besides its source.
    pub toolchain: Digest,
}

/// Ties a library to its source, so that one that replaces it inherits none.
#[derive(Serialize, Deserialize)]
struct Note {
    library: Digest,
    source: Digest,
    toolchain: Digest,
}

impl Note {
    /// Such a source needs no file.
    fn has_carried_source(&self) -> bool {
        self.source.to_string() == sources::DIGEST
    }
}

impl Library {
    /// One whose making is of no interest.
    pub fn ready_built(path: PathBuf) -> Self {
        Self { path, provenance: None }
    }

    /// The one at this path, if there is a file.
    pub fn at(path: PathBuf) -> Option<Self> {
        path.is_file().then(|| Self { provenance: Provenance::beside(&path), path })
    }

    pub fn write(path: PathBuf, bytes: &[u8], provenance: Option<Provenance>) -> Result<Self> {
        if let Some(Provenance { source, toolchain }) = &provenance {
            let note = Note {
                library: Digest::of(bytes),
                source: Digest::of(source),
                toolchain: *toolchain,
            };
            if !note.has_carried_source() {
                files::write_whole(&path.with_extension(SOURCE), source)?;
            }
            files::write_whole(&path.with_extension(NOTE), &serde_json::to_vec(&note)?)?;
        }
        files::write_whole(&path, bytes)?;
        Ok(Self { path, provenance })
    }

    pub fn copy_to(&self, path: PathBuf) -> Result<Self> {
        Self::write(path, &fs::read(&self.path)?, self.provenance.clone())
    }

    pub fn toolchain(&self) -> Option<Digest> {
        self.provenance.as_ref().map(|provenance| provenance.toolchain)
    }
}

impl Provenance {
    fn beside(library: &Path) -> Option<Self> {
        let note: Note = files::read_json(&library.with_extension(NOTE)).ok()?;
        let source = if note.has_carried_source() {
            sources::ARCHIVE.to_vec()
        } else {
            fs::read(library.with_extension(SOURCE)).ok()?
        };
        (Digest::of(&source) == note.source && Digest::of_file(library).ok()? == note.library)
            .then_some(Self { source, toolchain: note.toolchain })
    }
}

pub fn file_name(plugin: &str) -> String {
    format!("lib{}.so", plugin.replace('-', "_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_keeps_its_source_when_copied_and_loses_it_when_either_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        let provenance = Provenance { source: b"source".into(), toolchain: Digest::of("tools") };
        let library = Library::write(path("liba.so"), b"code", Some(provenance)).unwrap();
        let source = || Some(Library::at(path("libb.so")).unwrap().provenance?.source);
        for replaced in ["libb.so", "libb.tar"] {
            library.copy_to(path("libb.so")).unwrap();
            assert_eq!(source(), Some(b"source".into()));
            fs::write(path(replaced), "other").unwrap();
            assert_eq!(source(), None);
        }
    }

    #[test]
    fn the_carried_source_is_found_without_a_copy() {
        let folder = tempfile::tempdir().unwrap();
        let provenance = Provenance { source: sources::ARCHIVE.into(), toolchain: Digest::of("") };
        let path =
            Library::write(folder.path().join("liba.so"), b"code", Some(provenance)).unwrap().path;
        assert!(!path.with_extension(SOURCE).exists());
        assert!(Library::at(path).unwrap().provenance.unwrap().source == sources::ARCHIVE);
    }
}

//! File operations that stay whole when a process is killed or has company.

use std::fs::{Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use fs_err as fs;
use serde::de::DeserializeOwned;

/// Replaces a file in one step: readers see the old content or the new, also after a power cut.
pub fn write_whole(path: &Path, content: &[u8]) -> Result<()> {
    write_whole_with(path, |file| Ok(file.write_all(content)?))
}

/// [`write_whole`] for content that comes in pieces. An error leaves no file.
pub fn write_whole_with(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let write = || {
        let folder = make_parent(path)?;
        let mut draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        fill(&mut draft)?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        anyhow::Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Makes the folder that `path` is to be in.
pub fn make_parent(path: &Path) -> Result<&Path> {
    let folder = path.parent().context("a file needs a folder")?;
    fs::create_dir_all(folder)?;
    Ok(folder)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path)?;
    serde_json::from_slice(&bytes).with_context(|| format!("cannot read {}", path.display()))
}

/// Turns a missing file into `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Held until it is dropped or its process dies, so it is never stale.
pub struct Lock(#[expect(dead_code, reason = "closing it frees the lock")] std::fs::File);

impl Lock {
    /// Waits its turn. `activity` completes "waiting for another process that is ...".
    pub fn take(path: &Path, activity: &str) -> Result<Self> {
        make_parent(path)?;
        let file = fs::File::create(path)?.into_file();
        match file.try_lock() {
            Ok(()) => Ok(()),
            Err(TryLockError::Error(error)) => Err(error),
            Err(TryLockError::WouldBlock) => {
                tracing::info!("waiting for another process that is {activity}");
                file.lock()
            }
        }
        .with_context(|| format!("cannot lock {}", path.display()))?;
        Ok(Self(file))
    }
}

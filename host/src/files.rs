//! File operations that stay whole when a process is killed or has company.

use std::fs::{File, Permissions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use fs_err as fs;
pub use host_abi::is_inside;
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

/// Copies a file with its permissions. Both paths may be one file, which a plain copy would empty.
pub fn copy_whole(from: &Path, to: &Path) -> Result<()> {
    let mut file = fs::File::open(from)?;
    write_whole_with(to, |copy| Ok(io::copy(&mut file, copy).map(drop)?))?;
    Ok(fs::set_permissions(to, file.metadata()?.permissions())?)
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

/// The end of what a process printed, which is shown when it dies.
pub fn last_words(mut file: &File) -> io::Result<String> {
    const BYTES: u64 = 2_000;
    let mut end = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(BYTES)))?;
    file.take(BYTES).read_to_end(&mut end)?;
    Ok(String::from_utf8_lossy(end.trim_ascii()).into_owned())
}

/// What the system refused, without the name of a temporary file.
pub fn cause(error: &anyhow::Error) -> String {
    error
        .downcast_ref::<io::Error>()
        .map_or_else(|| format!("{error:#}"), |it| it.kind().to_string())
}

/// Turns a missing file into `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Held until it is dropped or its process dies, so it is never stale.
pub struct Lock(#[expect(dead_code, reason = "closing it frees the lock")] File);

impl Lock {
    /// Waits its turn. `activity` completes "waiting for another process that is ...".
    pub fn take(path: &Path, activity: &str) -> Result<Self> {
        Self::wait(path, activity, File::try_lock, File::lock)
    }

    /// Waits until nobody holds it alone.
    pub fn share(path: &Path, activity: &str) -> Result<Self> {
        Self::wait(path, activity, File::try_lock_shared, File::lock_shared)
    }

    /// Takes it only if nobody else holds it.
    pub fn attempt(path: &Path) -> Result<Option<Self>> {
        let file = open_lock(path)?;
        Ok(file.try_lock().is_ok().then_some(Self(file)))
    }

    fn wait(
        path: &Path,
        activity: &str,
        attempt: fn(&File) -> Result<(), TryLockError>,
        block: fn(&File) -> io::Result<()>,
    ) -> Result<Self> {
        let file = open_lock(path)?;
        match attempt(&file) {
            Ok(()) => Ok(()),
            Err(TryLockError::Error(error)) => Err(error),
            Err(TryLockError::WouldBlock) => {
                tracing::info!("waiting for another process that is {activity}");
                block(&file)
            }
        }
        .with_context(|| format!("cannot lock {}", path.display()))?;
        Ok(Self(file))
    }
}

/// Over NFS, a shared lock needs a file that is open for reading.
fn open_lock(path: &Path) -> Result<File> {
    make_parent(path)?;
    Ok(fs::OpenOptions::new().read(true).append(true).create(true).open(path)?.into_file())
}

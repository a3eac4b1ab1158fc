//! Digests of files, remembered so that unchanged ones are not read again. Audits never use this.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use fs_err as fs;
use host_abi::Digest;
use serde::{Deserialize, Serialize};

use crate::files;

/// What shows that a file is unchanged. Tools can put back size and mtime, but not ctime.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Stamp {
    inode: u64,
    size: u64,
    mtime: (i64, i64),
    ctime: (i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.size(),
            mtime: (metadata.mtime(), metadata.mtime_nsec()),
            ctime: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// A second write within one tick of the file system's clock would leave the stamp as it is.
    fn is_settled(&self) -> bool {
        let (seconds, nanoseconds) = self.ctime;
        let tick = Duration::from_millis(if nanoseconds == 0 { 2_000 } else { 20 });
        let changed = UNIX_EPOCH + Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        changed + tick < SystemTime::now()
    }
}

struct Known {
    files: HashMap<PathBuf, (Stamp, Digest)>,
    grown: bool,
}

pub struct Hashes {
    file: PathBuf,
    known: Mutex<Known>,
}

impl Hashes {
    /// An absent or damaged cache is an empty one.
    pub fn load(file: PathBuf) -> Self {
        let files = files::read_json(&file).unwrap_or_default();
        let known = Mutex::new(Known { files, grown: false });
        Self { file, known }
    }

    pub fn digest(&self, path: &Path) -> Result<Digest> {
        let stamp = Stamp::of(&fs::metadata(path)?);
        if let Some((known, digest)) = self.known().files.get(path)
            && *known == stamp
        {
            return Ok(*digest);
        }
        let settled = stamp.is_settled();
        let digest = Digest::of_file(path);
        let digest = digest.with_context(|| format!("cannot read {}", path.display()))?;
        if settled {
            let mut known = self.known();
            known.files.insert(path.to_owned(), (stamp, digest));
            known.grown = true;
        }
        Ok(digest)
    }

    pub fn save(&self) -> Result<()> {
        let mut known = self.known();
        if std::mem::take(&mut known.grown) {
            files::write_whole(&self.file, &serde_json::to_vec(&known.files)?)?;
        }
        Ok(())
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewrite_with_the_same_size_and_mtime_is_seen() {
        let folder = tempfile::tempdir().unwrap();
        let (path, cache) = (folder.path().join("a"), folder.path().join("cache"));
        fs::write(&path, "old").unwrap();
        let mtime = fs::metadata(&path).unwrap().modified().unwrap();
        std::thread::sleep(Duration::from_millis(30));
        let hashes = Hashes::load(cache.clone());
        assert_eq!(hashes.digest(&path).unwrap(), Digest::of("old"));
        hashes.save().unwrap();

        fs::write(&path, "new").unwrap();
        let file = std::fs::File::open(&path).unwrap();
        file.set_modified(mtime).unwrap();
        let digest = Hashes::load(cache).digest(&path).unwrap();
        assert_eq!(digest, Digest::of("new"));
    }
}

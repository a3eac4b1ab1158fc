//! A store for an audit's own work, so that it reads no cache of the audited one and writes nothing there.

use anyhow::Result;
use fs_err as fs;
use tempfile::TempDir;

use crate::files::Lock;
use crate::root::Root;
use crate::setup::cache;

const IN_USE: &str = "in-use";

pub struct Scratch {
    pub root: Root,
    _folder: TempDir,
    _in_use: Lock,
}

impl Scratch {
    /// It also removes those that interrupted audits have left.
    pub fn new() -> Result<Self> {
        // The system's temporary folder is often in memory, and too small for unpacked images.
        let home = cache()?.join("audits");
        let _one_at_a_time = Lock::take(&home.with_extension("lock"), "starting an audit")?;
        fs::create_dir_all(&home)?;
        for other in fs::read_dir(&home)?.flatten() {
            if Lock::attempt(&other.path().join(IN_USE)).is_ok_and(|free| free.is_some()) {
                fs::remove_dir_all(other.path()).ok();
            }
        }
        let folder = tempfile::tempdir_in(home)?;
        let in_use = Lock::take(&folder.path().join(IN_USE), "starting an audit")?;
        Ok(Self { root: Root::find(Some(folder.path()))?, _folder: folder, _in_use: in_use })
    }
}

//! A root for work that is thrown away. It shares no cache and no file with the user's own.

use anyhow::{Context, Result};
use fs_err as fs;
use tempfile::TempDir;

use crate::files::Lock;
use crate::root::Root;
use crate::setup::cache;

const IN_USE: &str = "in-use";
const ACTIVITY: &str = "making a scratch folder";

pub struct Scratch {
    pub root: Root,
    _folder: TempDir,
    _in_use: Lock,
}

impl Scratch {
    /// For work on data. It also removes those that interrupted commands have left.
    pub fn new() -> Result<Self> {
        // The system's temporary folder is often in memory, and too small for unpacked images.
        let home = cache()?.join("scratch");
        let _one_at_a_time = Lock::take(&home.with_extension("lock"), ACTIVITY)?;
        fs::create_dir_all(&home)?;
        for other in fs::read_dir(&home)?.flatten() {
            if Lock::attempt(&other.path().join(IN_USE)).is_ok_and(|free| free.is_some()) {
                fs::remove_dir_all(other.path()).ok();
            }
        }
        Self::inside(tempfile::tempdir_in(home)?)
    }

    /// For a moment's work without data, such as a plan.
    pub fn small() -> Result<Self> {
        Self::inside(tempfile::tempdir().context("cannot make a temporary folder; check TMPDIR")?)
    }

    fn inside(folder: TempDir) -> Result<Self> {
        let in_use = Lock::take(&folder.path().join(IN_USE), ACTIVITY)?;
        let root = Root { is_scratch: true, ..Root::find(Some(folder.path()))? };
        Ok(Self { root, _folder: folder, _in_use: in_use })
    }
}

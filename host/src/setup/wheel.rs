//! Fetching the native libraries that Python wheels carry.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use fs_err as fs;

use super::run_tool;
use crate::files::{self, Lock};

/// A library, and how pip gets it.
pub struct Wheel<'a> {
    /// The library's name and version, for messages.
    pub title: &'a str,
    /// The variable through which a user can give a copy instead.
    pub variable: &'a str,
    /// Pinned packages, and pip's options for them.
    pub packages: &'a [&'a str],
}

impl Wheel<'_> {
    /// Unpacks the packages as the folder `home`, which appears whole or not at all.
    ///
    /// `is_there` is asked under the lock, since another process may have just done the same.
    pub fn fetch(&self, home: &Path, is_there: impl FnOnce() -> bool) -> Result<()> {
        let activity = format!("fetching {}", self.title);
        let _lock = Lock::take(&home.with_added_extension("lock"), &activity)?;
        if is_there() {
            return Ok(());
        }
        tracing::info!("{activity}, once, into {}", home.display());
        let draft = home.with_added_extension("draft");
        files::if_present(fs::remove_dir_all(&draft))?;
        let mut pip = Command::new("python3");
        pip.env("PIP_ROOT_USER_ACTION", "ignore");
        pip.args(["-m", "pip", "install", "--quiet", "--no-compile"]);
        pip.args(["--no-user", "--only-binary=:all:", "--target"]);
        pip.arg(&draft).args(self.packages);
        let variable = self.variable;
        let remedy = format!("install Python 3.10 or later with pip, or set {variable}");
        run_tool(&mut pip, &remedy)?;
        files::if_present(fs::remove_dir_all(home))?;
        Ok(fs::rename(draft, home)?)
    }
}

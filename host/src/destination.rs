//! A file that the user names for a command to write.

use std::path::{self, Path, PathBuf};

use anyhow::Result;

use crate::error::bad_input;
use crate::files;
use crate::root::Root;

/// Its full path, once it is sure that it can be written and that nothing is lost by that.
///
/// A file with content is replaced only if it `is_one` of that `kind`, such as a report.
pub fn check(
    given: &Path,
    option: &str,
    kind: &str,
    is_one: impl FnOnce(&Path) -> bool,
) -> Result<PathBuf> {
    let refused = |why: &str| bad_input!("{} {why} give {option} another file", given.display());
    let path = given.canonicalize().or_else(|_| path::absolute(given))?;
    if [given, &path].into_iter().flatten().any(|part| Root::owns(&part.to_string_lossy())) {
        return Err(refused("would be among the files that host keeps;"));
    }
    let found = path.metadata().ok();
    if given.to_string_lossy().ends_with('/') || found.as_ref().is_some_and(|it| !it.is_file()) {
        return Err(refused("is no place for a file;"));
    }
    if found.is_some_and(|file| file.len() > 0) && !is_one(&path) {
        return Err(refused(&format!("exists and is no {kind}; remove it, or")));
    }
    let trial = files::make_parent(&path).and_then(|folder| Ok(tempfile::tempfile_in(folder)?));
    trial.map_err(|why| refused(&format!("cannot be written ({});", files::cause(&why))))?;
    Ok(path)
}

//! The event files that trainings wrote for TensorBoard.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use host_abi::Digest;

use super::files_in;
use crate::store::Store;

/// Those of the tasks with these keys. People keep other logs beside ours, and share the folder.
pub fn of<'a>(keys: impl Iterator<Item = &'a Digest>, store: &Store) -> Vec<PathBuf> {
    let keys: BTreeSet<String> = keys.map(Digest::short).collect();
    let is_theirs = |file: &PathBuf| key_of(file).is_some_and(|key| keys.contains(key));
    files_in(&store.tensorboard()).filter(is_theirs).collect()
}

/// The key that [`Store::events`] ends the name of an event file's folder with.
fn key_of(file: &Path) -> Option<&str> {
    file.file_name()?.to_str()?.strip_prefix("events.out.tfevents")?;
    file.parent()?.file_name()?.to_str()?.rsplit('-').next()
}

//! Which stored code an audit may run unasked: only what this user has run in this very root.
//!
//! The marks are in the user's cache, since anything in a root may have come from a stranger.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Result;
use host_abi::Digest;

use super::cache;
use crate::files;
use crate::root::Root;

pub fn grant(root: &Root, code: Digest) {
    // Without the mark an audit asks for --trust-plugin, which is no reason to fail a run.
    if let Some(mark) = mark(root, code).ok().filter(|mark| !mark.exists()) {
        files::write_whole(&mark, b"").ok();
    }
}

pub fn is_granted(root: &Root, code: Digest) -> bool {
    mark(root, code).is_ok_and(|mark| mark.exists())
}

fn mark(root: &Root, code: Digest) -> Result<PathBuf> {
    let place = Digest::of(root.folder.canonicalize()?.as_os_str().as_bytes());
    Ok(cache()?.join("trusted").join(format!("{}-{code}", place.short())))
}

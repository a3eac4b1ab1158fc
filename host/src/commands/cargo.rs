//! `host cargo`

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;

use anyhow::{Context, Result};

use crate::setup::libtorch::{Flavour, Libtorch};
use crate::setup::{plugins, variable};
use crate::terminal::Answer;

/// Becomes cargo, and so returns only an error.
pub fn cargo(arguments: &[OsString]) -> Result<Answer> {
    let libtorch = Libtorch::find_or_fetch(Flavour::Cpu)?;
    // Test binaries link libtorch directly, with no host to open it for them.
    let earlier = variable("LD_LIBRARY_PATH");
    let earlier = earlier.iter().flat_map(env::split_paths);
    let path = env::join_paths([libtorch.folder.join("lib")].into_iter().chain(earlier))?;
    let mut cargo = plugins::cargo(&libtorch);
    let error = cargo.args(arguments).env("LD_LIBRARY_PATH", path).exec();
    Err(error).context("cannot start cargo; install Rust")
}

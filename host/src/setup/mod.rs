//! What a run needs and a user should not have to install: libtorch and the built plugins.

pub mod library;
pub mod libtorch;
pub mod lightgbm;
pub mod package;
pub mod plugins;
pub mod project;
pub mod trust;
mod wheel;
pub mod workshop;

use std::io;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;

/// A variable of the environment, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The user's folder for all programs' caches.
pub fn user_cache() -> Result<PathBuf> {
    let folders = etcetera::choose_base_strategy();
    Ok(folders.context("no home folder; set HOME")?.cache_dir())
}

/// Where libtorch and the built plugins are kept.
pub fn cache() -> Result<PathBuf> {
    match variable("HOST_CACHE") {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(user_cache()?.join("host")),
    }
}

/// Runs a tool, with all that it prints on stderr, since stdout is for the answer.
fn run_tool(command: &mut Command, remedy: &str) -> Result<()> {
    let tool = command.get_program().display().to_string();
    let status = command.stdout(io::stderr()).status();
    let status = status.with_context(|| format!("cannot start {tool}; {remedy}"))?;
    ensure!(status.success(), "{tool} failed (see above); {remedy}");
    Ok(())
}

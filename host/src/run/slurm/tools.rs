//! Slurm's own commands. None of these needs its accounting.

use std::ffi::OsString;
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::state::Listed;
use crate::device::cards::VISIBLE;

/// These would hide jobs, or change what a job is. The rest, such as `SBATCH_ACCOUNT`, apply.
const IGNORED_VARIABLES: [&str; 7] =
    ["SCANCEL_", "SINFO_", "SQUEUE_", "SBATCH_ARRAY_INX", "SBATCH_ERROR", "SBATCH_WAIT", VISIBLE];

/// Words of the errors that pass by themselves: the controller is busy or away, or the user's
/// share of the queue is full.
const PASSING: [&str; 5] =
    ["Socket timed out", "Unable to contact", "in standby mode", "Zero Bytes", "SubmitJob"];

pub fn is_passing(error: &anyhow::Error) -> bool {
    let text = error.to_string();
    PASSING.iter().any(|words| text.contains(words))
}

/// Submits a script that runs in `folder` and prints to `log`, and returns the job's id.
pub fn submit(script: &str, name: &str, folder: &Path, log: &Path, ask: &[String]) -> Result<u64> {
    let mut chdir = OsString::from("--chdir=");
    chdir.push(folder);
    let mut sbatch = sbatch(script)?;
    sbatch.args(["--parsable", "--requeue", "--open-mode=append"]).args(ask).arg(chdir);
    sbatch.args([format!("--job-name={name}"), format!("--output={}", literal(log))]);
    let printed = output(&mut sbatch)?;
    // A site's filters may print too, and the cluster's name may follow a semicolon.
    let id = printed.lines().rev().find_map(|line| line.split(';').next()?.parse().ok());
    id.with_context(|| format!("sbatch gave no job id, but `{}`", printed.trim()))
}

/// Whether Slurm would take a job with these options.
pub fn try_out(ask: &[String]) -> Result<()> {
    output(sbatch("#!/bin/sh\n")?.arg("--test-only").args(ask)).map(drop)
}

/// The user's jobs, with those that ended in the last few minutes.
pub fn list() -> Result<Vec<Listed>> {
    let mut squeue = tool("squeue");
    squeue.args(["--me", "--all", "--states=all", "--noheader", Listed::FORMAT]);
    Ok(output(&mut squeue)?.lines().filter_map(Listed::parse).collect())
}

pub fn cancel(ids: &[u64], only_pending: bool) -> Result<()> {
    let mut scancel = tool("scancel");
    scancel.arg("--quiet").args(only_pending.then_some("--state=PENDING"));
    output(scancel.args(ids.iter().map(u64::to_string))).map(drop)
}

/// Whether any node of these partitions, or else of the default one, has a GPU.
pub fn has_cards(partitions: Option<&str>) -> Result<bool> {
    let listing = output(tool("sinfo").args(["--all", "--noheader", "--format=%P|%G"]))
        .context("Slurm does not answer; start this on a login node, or leave out --executor")?;
    let is_meant = |name: &str| match partitions {
        Some(names) => names.split(',').any(|it| it == name.trim_end_matches('*')),
        None => name.ends_with('*'),
    };
    let lines = listing.lines().filter_map(|line| line.split_once('|'));
    let mut resources = lines.filter(|(name, _)| is_meant(name)).flat_map(|(_, it)| it.split(','));
    Ok(resources.any(|resource| resource.starts_with("gpu:")))
}

/// `--output` is a pattern. A backslash anywhere turns its `%` symbols off, and escapes instead.
fn literal(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.contains('\\') { text.replace('\\', r"\\") } else { text.replace('%', "%%") }
}

fn sbatch(script: &str) -> Result<Command> {
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    file.write_all(script.as_bytes())?;
    file.rewind()?;
    let mut sbatch = tool("sbatch");
    sbatch.args(["--nodes=1", "--ntasks=1"]).stdin(file);
    Ok(sbatch)
}

fn tool(name: &str) -> Command {
    let mut tool = Command::new(name);
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if IGNORED_VARIABLES.iter().any(|start| text.starts_with(start)) {
            tool.env_remove(&name);
        }
    }
    // Out of Ctrl-C's reach, or a job could be submitted and its id never heard.
    tool.process_group(0).stdin(Stdio::null());
    tool
}

fn output(tool: &mut Command) -> Result<String> {
    let name = tool.get_program().display().to_string();
    let output = tool.output().with_context(|| {
        format!("cannot start {name}; Slurm's commands must be on PATH, as on a login node")
    })?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(output.stderr.trim_ascii());
        bail!("{name} failed: {}", said.replace('\n', "; "));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

//! A command that answers in JSON, usually this program again.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{self, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use crate::device::Machine;
use crate::error::{Exit, bad_input};

/// Dropping it kills the command.
pub struct Child {
    process: process::Child,
    printed: File,
    logged: File,
}

/// A command that has run to its end.
pub struct Ended {
    status: ExitStatus,
    printed: String,
    pub log: String,
}

#[derive(Debug, thiserror::Error)]
#[error("no time was left; raise --budget")]
pub struct OutOfTime;

impl Child {
    pub fn host(arguments: &[&str], root: &Path, machine: &Machine) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(arguments).arg("--json").arg("--root").arg(root).args(machine.arguments());
        Self::start(command)
    }

    pub fn start(mut command: Command) -> Result<Self> {
        let (printed, logged) = (tempfile::tempfile()?, tempfile::tempfile()?);
        command.stdin(Stdio::null()).stdout(printed.try_clone()?).stderr(logged.try_clone()?);
        let process = command.spawn();
        let process =
            process.with_context(|| format!("cannot start {}", command.get_program().display()))?;
        Ok(Self { process, printed, logged })
    }

    pub fn finish_by(mut self, deadline: Instant) -> Result<Ended> {
        while !self.has_ended()? {
            ensure!(Instant::now() < deadline, OutOfTime);
            thread::sleep(Duration::from_millis(50));
        }
        self.finish()
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.process.try_wait()?.is_some())
    }

    pub fn finish(mut self) -> Result<Ended> {
        let status = self.process.wait()?;
        let text = |mut file: &File| {
            let mut bytes = Vec::new();
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
            anyhow::Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        let (printed, log) = (text(&self.printed)?, text(&self.logged)?);
        log.lines().for_each(|line| tracing::debug!("{line}"));
        Ok(Ended { status, printed, log })
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Ended {
    /// What it printed, or its error.
    pub fn answer(&self) -> Result<Value> {
        let Self { status, printed, log } = self;
        let last_words = log.lines().last().unwrap_or_default();
        let answer: Value = serde_json::from_str(printed)
            .map_err(|_| anyhow!("it ended without an answer ({status}): {last_words}"))?;
        match answer["error"].as_str() {
            Some(why) if status.code() == Some(Exit::BadInput as i32) => Err(bad_input!("{why}")),
            Some(why) => Err(anyhow!("{why}")),
            None => Ok(answer),
        }
    }
}

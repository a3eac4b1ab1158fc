//! Worker processes. Each serves one request, so a plugin's crash takes nothing else down.

mod environment;
mod native;
mod serve;
mod stop;

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use host_abi::{Event, Failure, Level, Request};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use signal_hook::consts::SIGKILL;

pub use self::serve::serve;
use crate::terminal::Meter;

/// How much of a worker's own output is shown when it dies.
const LAST_WORDS: u64 = 2_000;

#[derive(Debug, Serialize, Deserialize)]
struct Job {
    libtorch: PathBuf,
    plugin: PathBuf,
    request: Request,
    /// Whether a signal is to make it save its state, rather than end it.
    saves: bool,
}

/// Starts workers for one plugin on this machine.
#[derive(Debug, Clone)]
pub struct Workers {
    pub libtorch: PathBuf,
    pub plugin: PathBuf,
    pub threads: usize,
    /// Whether the workers that run at once have more threads than the machine has cores.
    pub crowded: bool,
    /// The widest vector instructions to use, if not all that the processor has.
    pub instruction_set: Option<String>,
}

impl Workers {
    /// The plugin's answer. The outer error is a worker that gave none.
    pub fn ask(&self, label: &str, request: Request) -> Result<Result<Value, Failure>> {
        let answer = self.converse(label, request);
        if !matches!(answer, Ok(Ok(_))) {
            stop::stand_by();
        }
        answer
    }

    fn converse(&self, label: &str, request: Request) -> Result<Result<Value, Failure>> {
        let saves = matches!(&request, Request::Task(task) if task.state.is_some());
        let (libtorch, plugin) = (self.libtorch.clone(), self.plugin.clone());
        let job = serde_json::to_string(&Job { libtorch, plugin, request, saves })?;
        let (socket, theirs) = UnixStream::pair()?;
        let mut printed = tempfile::tempfile().context("cannot make a temporary file")?;
        let mut child = {
            // This path stays the running binary, even if a rebuild replaces the file.
            let mut worker = Command::new("/proc/self/exe");
            worker.arg("worker").stdin(OwnedFd::from(theirs));
            worker.stdout(printed.try_clone()?).stderr(printed.try_clone()?);
            environment::prepare(&mut worker, self);
            worker.spawn().context("cannot start a worker")?
        };

        // A worker that died this early is reported below, by its exit status.
        writeln!(&socket, "{job}").ok();
        let socket = Arc::new(socket);
        if saves {
            stop::wait_for(&socket);
        }
        let answer = listen(label, &socket);
        if !matches!(answer, Ok(None)) {
            // All is said, and libtorch takes long to wind down.
            child.kill().ok();
        }
        let status = child.wait()?;

        let mut output = Vec::new();
        let length = printed.metadata()?.len();
        printed.seek(SeekFrom::Start(length.saturating_sub(LAST_WORDS)))?;
        printed.read_to_end(&mut output)?;
        let output = String::from_utf8_lossy(output.trim_ascii());
        let answer = answer?.ok_or_else(|| died(status, &output))?;
        if !output.is_empty() {
            tracing::debug!("{label} printed: {output}");
        }
        Ok(answer)
    }
}

/// Shows events until the answer comes, or the worker ends.
fn listen(label: &str, socket: &UnixStream) -> Result<Option<Result<Value, Failure>>> {
    let mut meter = Meter::new(label, "images");
    for line in BufReader::new(socket).lines().map_while(Result::ok) {
        match serde_json::from_str(&line).context("it sent a message that is not understood")? {
            Event::Log(Level::Debug, text) => tracing::debug!("{label}: {text}"),
            Event::Log(Level::Info, text) => tracing::info!("{label}: {text}"),
            Event::Log(Level::Warning, text) => tracing::warn!("{label}: {text}"),
            Event::Progress(progress) => meter.show(&progress),
            Event::Answer(answer) => return Ok(Some(answer)),
        }
    }
    Ok(None)
}

fn died(status: ExitStatus, output: &str) -> anyhow::Error {
    let cause = if status.signal() == Some(SIGKILL) {
        "it was killed, most likely for want of memory; lower --jobs, or lower `batch` and \
         raise `accumulate`"
            .to_owned()
    } else {
        format!("it crashed ({status})")
    };
    if output.is_empty() {
        anyhow!(cause)
    } else {
        anyhow!("{cause}; its last output was:\n{output}")
    }
}

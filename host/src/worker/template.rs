//! The host's end of a template: a process that loads libtorch once, and forks a worker for each job.
//!
//! Loading takes longer than most small tasks do. Each worker starts as clean as a new process, since
//! a template that cannot fork serves one job and ends.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;

use anyhow::{Context, Result};
use host_abi::{Event, Failure, Level};
use serde_json::Value;

use super::{Answered, Died, ENDED, Job, Setting, stop};
use crate::files;

type Answer = Result<Value, Failure>;

#[derive(Debug)]
pub struct Template {
    pub setting: Setting,
    process: Child,
    socket: UnixStream,
    /// What its latest worker wrote to stdout and stderr.
    printed: File,
}

impl Template {
    pub fn start(setting: &Setting) -> Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let printed = tempfile::tempfile().context("cannot make a temporary file")?;
        // This path stays the running binary, even if a rebuild replaces the file.
        let mut command = Command::new("/proc/self/exe");
        command.arg("worker").stdin(OwnedFd::from(theirs));
        command.stdout(printed.try_clone()?).stderr(printed.try_clone()?);
        setting.prepare(&mut command);
        let process = command.spawn().context("cannot start a worker")?;
        Ok(Self { setting: setting.clone(), process, socket, printed })
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }

    /// Passes a worker's events on until it has ended.
    pub(super) fn converse(&mut self, job: &Job, hear: &mut dyn FnMut(&Event)) -> Answered<Value> {
        self.printed.set_len(0)?;
        self.printed.rewind()?;
        // A template that died this early is reported below, by its exit status.
        writeln!(&self.socket, "{}", serde_json::to_string(job)?).ok();
        let socket = Arc::new(self.socket.try_clone()?);
        if job.saves {
            stop::wait_for(Arc::<UnixStream>::downgrade(&socket));
        }
        let (answer, status) = listen(&socket, hear)?;
        let status = status.map_or_else(|| self.process.wait(), Ok)?;

        let output = files::last_words(&self.printed)?;
        let Some(answer) = answer else {
            return Err(Died { status, was_training: job.saves, output }.into());
        };
        if !output.is_empty() {
            hear(&Event::Log(Level::Debug, format!("it printed: {output}")));
        }
        Ok(answer)
    }
}

impl Drop for Template {
    fn drop(&mut self) {
        // That ends both it and its worker.
        self.socket.shutdown(Shutdown::Both).ok();
        self.process.wait().ok();
    }
}

/// The answer, and how the worker ended unless its template ended first.
fn listen(
    socket: &UnixStream,
    hear: &mut dyn FnMut(&Event),
) -> Result<(Option<Answer>, Option<ExitStatus>)> {
    let mut answer = None;
    for line in BufReader::new(socket).lines().map_while(Result::ok) {
        // A worker that is killed may leave half a line before it.
        let ended = line.rsplit_once(ENDED).and_then(|(_, status)| status.parse().ok());
        if let Some(status) = ended {
            return Ok((answer, Some(ExitStatus::from_raw(status))));
        }
        match serde_json::from_str(&line).context("it sent a message that is not understood")? {
            Event::Answer(given) => answer = answer.or(Some(given)),
            event => hear(&event),
        }
    }
    Ok((answer, None))
}

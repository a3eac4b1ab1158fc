//! Worker processes. Each serves one request, so a plugin's crash takes nothing else down.

mod fork;
mod narrator;
mod native;
mod serve;
mod setting;
pub mod stop;
mod template;

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use host_abi::{Compute, Event, Failure, Numerics, Request};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use signal_hook::consts::SIGKILL;

pub use self::narrator::Narrator;
pub use self::serve::serve;
use self::setting::Setting;
use self::template::Template;

/// Starts the line in which a template tells its worker's exit status. No JSON holds it.
const ENDED: char = '\0';

/// A plugin's answer. The outer error is a worker that gave none.
pub type Answered<T> = Result<Result<T, Failure>>;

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
    pub plugin: PathBuf,
    pub setting: Setting,
    /// Shared with all clones.
    idle: Arc<Mutex<Vec<Template>>>,
}

/// A worker that ended without an answer.
#[derive(Debug, thiserror::Error)]
pub struct Died {
    pub status: ExitStatus,
    was_training: bool,
    output: String,
}

impl Workers {
    pub fn on_cpu(libtorch: PathBuf, plugin: PathBuf, threads: usize) -> Self {
        let setting = Setting { libtorch, threads, ..Setting::default() };
        Self { plugin, setting, idle: Arc::default() }
    }

    /// The same, but on this card. `libtorch` is the library that brings CUDA in.
    pub fn on_card(&self, libtorch: &Path, card: &str) -> Self {
        let mut workers = self.clone();
        libtorch.clone_into(&mut workers.setting.libtorch);
        workers.setting.card = Some(card.to_owned());
        workers
    }

    pub fn with_threads(mut self, threads: usize) -> Self {
        self.setting.threads = threads;
        self
    }

    /// Shows the plugin's logs and progress under `label`.
    pub fn ask(&self, label: &str, request: Request) -> Answered<Value> {
        let mut narrator = Narrator::new(label);
        self.ask_and_hear(request, &mut |event| narrator.tell(event))
    }

    pub fn ask_and_hear(&self, request: Request, hear: &mut dyn FnMut(&Event)) -> Answered<Value> {
        let answer = self.converse(request, hear);
        if !matches!(answer, Ok(Ok(_))) {
            stop::stand_by();
        }
        answer
    }

    /// Runs a real kernel on the device.
    pub fn probe(&self, compute: &Compute) -> Result<Numerics> {
        Ok(serde_json::from_value(self.ask("probe", Request::Probe(compute.clone()))??)?)
    }

    fn converse(&self, request: Request, hear: &mut dyn FnMut(&Event)) -> Answered<Value> {
        let saves = matches!(&request, Request::Task(task) if task.state.is_some());
        let (libtorch, plugin) = (self.setting.libtorch.clone(), self.plugin.clone());
        let mut template = self.take_idle().map_or_else(|| Template::start(&self.setting), Ok)?;
        let answer = template.converse(&Job { libtorch, plugin, request, saves }, hear)?;
        self.idle().push(template);
        Ok(answer)
    }

    fn take_idle(&self) -> Option<Template> {
        let mut idle = self.idle();
        idle.retain_mut(Template::is_alive);
        let place = idle.iter().position(|template| template.setting == self.setting)?;
        Some(idle.swap_remove(place))
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Template>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Display for Died {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.status.signal() == Some(SIGKILL) {
            let remedy = if self.was_training {
                "lower --jobs, or lower `batch` and raise `accumulate`"
            } else {
                "run less at once, or lower --memory-cache"
            };
            write!(out, "it was killed, most likely for want of memory; {remedy}")?;
        } else {
            write!(out, "it crashed ({})", self.status)?;
        }
        if !self.output.is_empty() {
            write!(out, "; its last output was:\n{}", self.output)?;
        }
        Ok(())
    }
}

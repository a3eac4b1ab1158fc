//! Checks that a solution's demo is reproducible on a machine.
//!
//! Each runs `host` itself, as a user would, in a root of its own, so they can run side by side.

mod child;
mod parting;
mod submission;

use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use host_abi::Digest;
use host_abi::names::RESUMED;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

pub use self::child::{Child, OutOfTime};
use crate::device::Machine;
use crate::root::Root;

/// A short training can end between the sight of its checkpoint and the kill.
const MOST_KILLS: usize = 5;

/// What one check found.
#[derive(Debug, Clone, Serialize)]
pub struct Check {
    pub passed: bool,
    pub detail: String,
}

impl Check {
    pub fn new(passed: bool, detail: String) -> Self {
        Self { passed, detail }
    }

    /// A check that could not be carried out has failed.
    pub fn of(attempt: Result<Self>) -> Self {
        attempt.unwrap_or_else(|why| Self::new(false, format!("{why:#}")))
    }
}

/// A finished run of a solution's demo, which further runs are compared with.
pub struct Demo {
    /// What `host run --json` printed.
    pub answer: Value,
    pub result: Digest,
    log: String,
    runs: Runs,
}

/// All that the runs of one demo share.
struct Runs {
    solution: String,
    options: Vec<String>,
    machine: Machine,
    scratch: TempDir,
}

impl Demo {
    /// `options` are further ones of `host run`, such as `--fold 0`.
    pub fn run(solution: &str, options: &[String], machine: &Machine) -> Result<Self> {
        let runs = Runs {
            solution: solution.to_owned(),
            options: options.to_vec(),
            machine: machine.clone(),
            scratch: tempfile::tempdir()?,
        };
        let ended = runs.start("first", &[])?.finish()?;
        let answer = ended.answer()?;
        Ok(Self { result: result_of(&answer)?, answer, log: ended.log, runs })
    }

    /// Whether a second run from nothing has the same result.
    pub fn repeats(&self) -> Check {
        let check = || {
            let second = result_of(&self.runs.start("second", &[])?.finish()?.answer()?)?;
            let detail = format!("two demos gave {} and {}", self.result.short(), second.short());
            self.compare("second", second, detail)
        };
        Check::of(check())
    }

    /// Whether every fast path is taken, and leaves the result as it is without them. `is_fast`
    /// says whether this run had them.
    pub fn takes_fast_paths(&self, is_fast: bool) -> Check {
        let check = || {
            let machine = Machine { fast_paths: Some(!is_fast), ..self.runs.machine.clone() };
            let ended = self.runs.start_on(&machine, "flipped", &[])?.finish()?;
            let result = result_of(&ended.answer()?)?;
            let mut runs = [("first", self.result, &self.log), ("flipped", result, &ended.log)];
            runs.rotate_left(usize::from(!is_fast));
            let [(root, fast, log), (_, plain, _)] = runs;
            let paths = parting::only_run(&self.runs.root(root))?.1.fast_paths();
            if let Some(path) = paths.refused().next() {
                let reason = log.lines().find(|line| line.contains(path)).unwrap_or_default();
                return Ok(Check::new(false, format!("{paths}; {reason}")));
            }
            let (fast, plain) = (fast.short(), plain.short());
            self.compare(
                "flipped",
                result,
                format!("with {paths} it gave {fast}, and without {plain}"),
            )
        };
        Check::of(check())
    }

    /// Whether a run that is killed in a training goes on from there to the same result.
    pub fn resumes(&self) -> Check {
        let check = || {
            self.runs.kill_in_a_training("killed")?;
            let ended = self.runs.start("killed", &[])?.finish()?;
            let (result, unbroken) = (result_of(&ended.answer()?)?, self.result);
            let step = ended.log.lines().find_map(|line| line.split_once(RESUMED));
            let (_, step) = step.context("the killed demo did not go on from a checkpoint")?;
            let detail = format!(
                "a demo killed after step{step} gave {}, and an unbroken one {}",
                result.short(),
                unbroken.short()
            );
            self.compare("killed", result, detail)
        };
        Check::of(check())
    }

    /// Whether an audit at the level `replay` finds only matches. After `seconds` it starts no
    /// further stretch of training.
    pub fn replays(&self, seconds: u32) -> Check {
        #[derive(Deserialize)]
        struct Line {
            verdict: String,
            detail: String,
        }
        let check = || {
            let budget = seconds.to_string();
            let audit = ["audit", "latest", "--level", "replay", "--budget", &budget];
            let ended = Child::host(&audit, &self.runs.root("first"), &self.runs.machine)?;
            let lines = Vec::<Line>::deserialize(&ended.finish()?.answer()?["checks"])?;
            let amiss = lines.iter().find(|line| line.verdict != "match");
            let Line { verdict, detail } = amiss.or(lines.last()).context("an empty audit")?;
            Ok(Check::new(amiss.is_none(), format!("the audit says {verdict}: {detail}")))
        };
        Check::of(check())
    }

    /// Passes if the run in that root has this one's result, and else says where they part.
    fn compare(&self, root: &str, result: Digest, detail: String) -> Result<Check> {
        if result == self.result {
            return Ok(Check::new(true, detail));
        }
        let place = parting::first_difference([&self.runs.root("first"), &self.runs.root(root)])?;
        Ok(Check::new(false, format!("{detail}; {place}")))
    }
}

impl Runs {
    fn root(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn start(&self, root: &str, more: &[&str]) -> Result<Child> {
        self.start_on(&self.machine, root, more)
    }

    fn start_on(&self, machine: &Machine, root: &str, more: &[&str]) -> Result<Child> {
        let mut arguments = vec!["run", &self.solution, "--demo"];
        arguments.extend(self.options.iter().map(String::as_str).chain(more.iter().copied()));
        Child::host(&arguments, &self.root(root), machine)
    }

    fn kill_in_a_training(&self, root: &str) -> Result<()> {
        let workplaces = Root::find(Some(&self.root(root)))?.store.workplaces();
        let has_checkpoint = || {
            WalkDir::new(&workplaces).into_iter().flatten().any(|file| {
                file.path().parent().is_some_and(|folder| folder.ends_with("state"))
                    && file.path().extension().is_some_and(|it| it == "safetensors")
            })
        };
        for _ in 0..MOST_KILLS {
            let mut host = self.start(root, &["--checkpoint-seconds", "0"])?;
            while !has_checkpoint() {
                if host.has_ended()? {
                    return host.finish()?.answer().map(drop);
                }
                thread::sleep(Duration::from_millis(10));
            }
            drop(host);
            if has_checkpoint() {
                break;
            }
        }
        Ok(())
    }
}

fn result_of(answer: &Value) -> Result<Digest> {
    Digest::deserialize(&answer["result"]).context("the run names no result")
}

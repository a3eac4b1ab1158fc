//! Runs a recorded task again and judges its files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use host_abi::{Digest, Numerics, Outputs, Plan, Request, Source, Task, TaskRequest};

use super::Bench;
use crate::audit::{Finding, Verdict};
use crate::device::MOST_THREADS;
use crate::difference;
use crate::record::{Borrowed, Finished};
use crate::run::{Workplace, weights};
use crate::setup::lightgbm;

/// How far outputs under other numerics may be off, relative to their largest value.
pub fn tolerance(numerics: [&Numerics; 2]) -> f64 {
    if numerics.iter().all(|it| it.precision == "float32") { 1e-3 } else { 5e-2 }
}

pub struct Rerun<'a> {
    pub bench: &'a Bench<'a>,
    pub plan: &'a Plan,
    folders: &'a BTreeMap<String, PathBuf>,
    pub workplace: Workplace,
}

/// A task as it ran, and the request that runs it again.
pub struct Again<'a> {
    pub recorded: &'a Finished,
    pub request: TaskRequest,
    /// What keeps a difference from being the run's fault, if anything does.
    pub excuse: Option<&'static str>,
}

impl Again<'_> {
    /// The finding for a difference that no numerics explain.
    pub fn blame(&self, detail: &str) -> Finding {
        let name = &self.recorded.name;
        match self.excuse {
            None => (Verdict::Mismatch, format!("{name}: {detail}")),
            Some(excuse) => (Verdict::Unchecked, format!("{name}: {detail}; but {excuse}")),
        }
    }
}

impl<'a> Rerun<'a> {
    pub fn new(
        bench: &'a Bench<'a>,
        folders: &'a BTreeMap<String, PathBuf>,
        plan: &'a Plan,
    ) -> Self {
        let workplace = Workplace(bench.session.root.store.workplaces());
        Self { bench, plan, folders, workplace }
    }

    /// One finding for each kind of verdict, and nothing after the first mismatch.
    pub fn all_but_training(&self) -> Result<Vec<Finding>> {
        let mut found: BTreeMap<Verdict, Vec<String>> = BTreeMap::new();
        for (task, number) in self.plan.tasks.iter().zip(1..) {
            let finding = match self.prepare(task) {
                Ok(_) if task.trains => continue,
                Ok(again) => self.run(&again)?,
                Err(finding) => finding,
            };
            tracing::debug!("[{number}/{}] {}", self.plan.tasks.len(), finding.1);
            if finding.0 == Verdict::Mismatch {
                return Ok(vec![finding]);
            }
            found.entry(finding.0).or_default().push(finding.1);
        }
        let summary = |(verdict, details): (Verdict, Vec<String>)| match (verdict, details.len()) {
            (Verdict::Match, count) => (
                verdict,
                format!("{count} tasks, all but training, gave their files again to the bit"),
            ),
            (_, 1) => (verdict, details.concat()),
            (_, count) => (verdict, format!("{}; and {} more tasks", details[0], count - 1)),
        };
        Ok(found.into_iter().map(summary).collect())
    }

    /// Checks that the task read what the plan gives it, and finds those files.
    pub fn prepare(&self, task: &Task) -> Result<Again<'a>, Finding> {
        let Bench { entry, record, root, session, choice, options } = self.bench;
        let mismatch = |detail: String| (choice.blame(), format!("{}: {detail}", task.name));
        let recorded =
            record.task(&task.name).ok_or_else(|| mismatch("the run lacks it".to_owned()))?;
        let origin = recorded.reused_from.filter(|_| task.computes);
        let mut excuse = if origin.is_some_and(|origin| origin.plugin != entry.plugin) {
            Some("it was taken over from another plugin; audit the run that it came from")
        } else {
            (!choice.is_the_runs).then_some("the plugin that stands in may be the cause")
        };
        let mut inputs = BTreeMap::new();
        for (name, source) in &task.inputs {
            let read = recorded.inputs.get(name).copied();
            let stored = |digest: Option<Digest>| (digest, digest.map(|it| root.store.object(it)));
            let (planned, path) = match source {
                Source::Artifact(artifact) => stored(record.digest_of(artifact).ok()),
                Source::Folder(folder) => {
                    stored(entry.folders().find(|it| it.0 == folder).map(|it| it.1))
                }
                Source::Weights { name, .. } => {
                    let digest = record.weights.get(name).copied();
                    (
                        digest,
                        digest.and_then(|digest| weights::find_again(name, digest, &root.store)),
                    )
                }
                Source::Borrowed { loan, .. } => stored(Borrowed::find(loan, &record.borrowed)),
                Source::LightGbm => {
                    let path = lightgbm::find_or_fetch().ok();
                    let is_other = path.as_ref().and_then(|it| Digest::of_file(it).ok()) != read;
                    excuse = excuse.or(is_other.then_some("LightGBM is another build here"));
                    (read, path)
                }
            };
            if planned.is_none() || planned != read {
                return Err(mismatch(format!("it did not read the run's own {name}")));
            }
            let absent = || {
                (
                    Verdict::Unchecked,
                    format!("{}: its input {} is not at hand", task.name, described(name, source)),
                )
            };
            inputs.insert(name.clone(), path.ok_or_else(absent)?);
        }
        let mut request = session.request(task, inputs, self.folders.clone(), &self.workplace);
        if let (None, Some(numerics)) = (options.machine.threads, &recorded.numerics) {
            request.compute.threads = numerics.threads.clamp(1, MOST_THREADS.into());
        }
        Ok(Again { recorded, request, excuse })
    }

    fn run(&self, again: &Again<'_>) -> Result<Finding> {
        let Again { recorded, request, .. } = again;
        self.workplace.prepare(false)?;
        let outputs: Outputs =
            match self.bench.session.ask(&recorded.name, Request::Task(request.clone())) {
                Ok(outputs) => outputs,
                Err(why) => return Ok((Verdict::Unchecked, format!("{}: {why:#}", recorded.name))),
            };
        let written = self.workplace.written()?;
        if !written.keys().eq(recorded.files.keys())
            || !recorded.results.iter().eq(BTreeSet::from_iter(&outputs.results))
        {
            return Ok(again.blame("it writes other files than the record lists"));
        }
        self.judge(again, outputs.numerics.as_ref())
    }

    /// Compares each file in the workplace with its recorded namesake.
    pub fn judge(&self, again: &Again<'_>, numerics: Option<&Numerics>) -> Result<Finding> {
        let (recorded, store) = (again.recorded, &self.bench.root.store);
        let mut written = self.workplace.written()?.into_iter();
        let Some((name, _)) =
            written.find(|(name, digest)| recorded.files.get(name) != Some(digest))
        else {
            return Ok((Verdict::Match, recorded.name.clone()));
        };
        let Some(stored) = recorded.files.get(&name).map(|digest| store.object(*digest)) else {
            return Ok(again.blame(&format!("the run lacks its {name}")));
        };
        let own = self.workplace.output().join(&name);
        Ok(
            match numerics.zip(recorded.numerics.as_ref()).filter(|(own, recorded)| own != recorded)
            {
                Some((now, then)) => drifted(
                    &format!("{}/{name}", recorded.name),
                    difference::size(&own, &stored),
                    [now, then],
                ),
                None => again.blame(&format!(
                    "{name} comes out otherwise than it is stored: {}",
                    difference::first(&name, &own, &stored)
                )),
            },
        )
    }
}

/// Other numerics are never called tampering.
pub fn drifted(what: &str, by: Option<f64>, [now, then]: [&Numerics; 2]) -> Finding {
    let (limit, cause) = (tolerance([now, then]), now.differences(then).join("; "));
    let verdict =
        if by.is_some_and(|by| by <= limit) { Verdict::Close } else { Verdict::Unchecked };
    let size = by.map(|by| format!(" by {by:.1e} (tolerance {limit})")).unwrap_or_default();
    (verdict, format!("{what} differs{size} under other numerics ({cause})"))
}

fn described(name: &str, source: &Source) -> String {
    match source {
        Source::Weights { name, .. } => name.clone(),
        _ => name.to_owned(),
    }
}

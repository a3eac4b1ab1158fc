//! A run: from a recipe and data, through the plugin's tasks, to an entry in the registry.

mod borrow;
pub mod demo;
pub mod inputs;
mod local;
mod options;
pub mod prediction;
mod reuse;
mod schedule;
mod session;
pub mod slurm;
mod tasks;
pub mod weights;
mod work;
mod workplace;

use std::path::PathBuf;

use anyhow::Result;
use host_abi::{Plan, Report, Request, Selection, Supply};

pub use self::borrow::borrow;
pub use self::options::{NamedPath, Options, Solution};
use self::reuse::Donor;
pub use self::session::Session;
use self::work::Work;
pub use self::workplace::Workplace;
use crate::lineage;
use crate::registry::{Entry, Registry, Run};
use crate::root::Root;
use crate::setup::trust;

/// A recipe that its plugin has checked and planned.
pub struct Planned<'a> {
    pub session: Session<'a>,
    pub plan: Plan,
    pub supply: Supply,
    options: &'a Options,
    donor: Option<Donor>,
}

/// A recorded run.
pub struct Outcome {
    pub run: Run,
    pub report: Report,
    pub submission: PathBuf,
    pub oof: Option<PathBuf>,
    pub ran: usize,
    pub cached: usize,
}

impl<'a> Planned<'a> {
    pub fn new(root: &'a Root, options: &'a Options) -> Result<Self> {
        let (solution, recipe) = (&options.solution, options.recipe()?);
        let supply = inputs::supply(solution, &options.inputs, &options.without, options.dry_run)?;
        // Better to refuse a registry now than after the training.
        let registry = Registry::read_and_warn(root)?;
        let reuse = options.reuse.as_ref().filter(|_| !options.dry_run);
        let donor = reuse.map(|run| Donor::find(run, &registry, root)).transpose()?;

        let jobs = options.jobs.map(|jobs| jobs as usize);
        let mut session = match slurm::Resources::of(&options.cluster, &options.machine)? {
            Some(resources) => Session::on_cluster(root, recipe, resources, jobs)?,
            None => Session::open(root, recipe, &options.machine, jobs)?,
        };
        session.checkpoint_seconds = options.checkpoint_seconds.map(f64::from);
        let request = Request::Plan {
            recipe: session.recipe.for_plugin(),
            selection: Selection { members: options.members.clone(), folds: options.folds.clone() },
            supply: supply.clone(),
        };
        let plan = session.ask("plan", request)?;
        schedule::check_order(&plan)?;
        Ok(Self { session, plan, supply, options, donor })
    }

    pub fn execute(self) -> Result<Outcome> {
        let Self { session, plan, supply, options, donor } = self;
        let (session, plan, donor) = (&session, &plan, donor.as_ref());
        let (root, store) = (session.root, &session.root.store);
        let folders = &inputs::gather(plan, &supply, session)?;
        let work = Work { session, plan, folders, weights: &weights::fetch(plan, session)?, donor };
        let (mut record, ran) = work.perform()?;
        let reuses = donor.filter(|_| record.tasks.iter().any(|task| task.reused_from.is_some()));
        if donor.is_some() && reuses.is_none() && ran > 0 {
            tracing::warn!("--reuse took nothing over; `host diff` shows what has changed");
        }
        record.optimism =
            lineage::overlap(&record, &Registry::read(root)?, store).unwrap_or_else(|why| {
                Some(format!(
                    "what the earlier networks that it starts from saw is unknown ({why})"
                ))
            });

        let report = record.report(store)?;
        let score = report.scores.last().and_then(|own| own.value);
        let entry = Entry {
            metric: score.map(|_| report.metric().to_owned()),
            score,
            generated: options.solution.demo,
            optimistic: score.is_some() && !report.optimism.is_empty(),
            changes: options.changes().into_iter().map(|change| change.option).collect(),
            members: options.members.clone(),
            folds: options.folds.clone(),
            without: supply.without,
            reuses: reuses.map(|donor| donor.origin.run),
            starts_from: record.borrowed.iter().map(|it| it.run).collect(),
            ..work.entry(&record)?
        };
        if let Some(source) = entry.source {
            trust::grant(root, source);
        }
        let run = work.enter(entry)?;

        let mut copies = record.hand_over(run.id, store)?;
        let (submission, oof) = (copies.remove(0), copies.pop());
        let cached = record.tasks.len() - ran;
        Ok(Outcome { run, report, submission, oof, ran, cached })
    }
}

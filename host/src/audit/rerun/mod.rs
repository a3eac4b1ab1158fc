//! The levels that run a plugin: each task again, on its recorded inputs, in a scratch store.

mod plugin;
mod replay;
mod tasks;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use host_abi::{Numerics, Plan, PredictionRequest, Request, Selection, Supply};

use self::plugin::Choice;
use self::tasks::Rerun;
use super::{Finding, Level, Options, Verdict, leaks};
use crate::device;
use crate::difference::{against, in_trees};
use crate::error::Exit;
use crate::recipe::Recipe;
use crate::record::Record;
use crate::registry::{Entry, Run};
use crate::root::Root;
use crate::run::{Session, demo};
use crate::scratch::Scratch;

/// A plugin, ready to do a run's work again.
pub struct Bench<'a> {
    entry: &'a Entry,
    record: Record,
    root: &'a Root,
    options: &'a Options,
    session: Session<'a>,
    choice: Choice,
}

impl<'a> Bench<'a> {
    /// The inner error says why the run cannot be checked.
    pub fn open(
        run: &'a Run,
        root: &'a Root,
        scratch: &'a Scratch,
        options: &'a Options,
    ) -> Result<Result<Self, String>> {
        let (entry, store) = (&run.entry, &root.store);
        let read = || {
            anyhow::Ok((store.get_json::<Record>(entry.outputs)?, Recipe::recorded(entry, store)?))
        };
        let (record, recipe) = match read() {
            Ok(both) => both,
            Err(why) => return Ok(Err(format!("{why:#}"))),
        };
        let (choice, library) = match plugin::choose(entry, &record, &recipe, root, options)? {
            Ok(chosen) => chosen,
            Err(why) => return Ok(Err(why)),
        };

        let recorded = record.numerics().first().copied().cloned();
        let mut machine = options.machine.like(recorded.as_ref());
        let on_a_card = recorded.as_ref().is_some_and(Numerics::is_of_a_card);
        if machine.device == device::Choice::Auto && !on_a_card {
            machine.device = device::Choice::Cpu;
        }
        let mut session =
            Session::with_plugin(&scratch.root, recipe, &machine, Some(1), |_, _| Ok(library))?;
        session.limit_to(recorded.map(|it| it.instruction_set));
        Ok(Ok(Self { entry, record, root, options, session, choice }))
    }

    pub fn generate_absent(&self, folders: &mut BTreeMap<String, PathBuf>) {
        demo::restore(&self.session, self.entry, folders);
    }

    pub fn check(&self, folders: &BTreeMap<String, PathBuf>) -> Result<Vec<(Level, Finding)>> {
        let mut found = vec![(Level::Predictions, self.choice.finding.clone())];
        let plan = match self.plan(folders) {
            Ok(plan) => plan,
            Err(finding) => {
                found.push((Level::Predictions, finding));
                return Ok(found);
            }
        };
        let rerun = Rerun::new(self, folders, &plan);
        let wants_replay = self.options.level >= Level::Replay;
        let replays = wants_replay && self.entry.predicts.is_none();
        // With `--all`, the run has its own turn.
        if let Some(run) = self.entry.predicts.filter(|_| wants_replay && !self.options.all) {
            let detail = format!("a prediction trains nothing; audit run {}", run.short());
            found.push((self.options.level, (Verdict::Unchecked, detail)));
        }
        if replays {
            found.push((Level::Replay, leaks::check_rows(&self.record, &self.root.store)?));
        }
        found.extend(
            rerun.all_but_training()?.into_iter().map(|finding| (Level::Predictions, finding)),
        );
        if replays && found.iter().all(|(_, (verdict, _))| *verdict != Verdict::Mismatch) {
            found.extend(replay::check(&rerun)?);
        }
        found.sort_by_key(|(level, _)| *level);
        Ok(found)
    }

    /// The plan of the recorded recipe, which must be the recorded tasks.
    fn plan(&self, folders: &BTreeMap<String, PathBuf>) -> Result<Plan, Finding> {
        let Self { entry, record, session, .. } = self;
        let recipe = session.recipe.for_plugin();
        let request = if let Some(run) = entry.predicts {
            let submission = record.submission().map(|it| it.settings.clone()).unwrap_or_default();
            let probabilities = record.products.probabilities.is_some();
            Request::PlanPrediction(PredictionRequest { run, recipe, submission, probabilities })
        } else {
            Request::Plan {
                recipe,
                selection: Selection { members: entry.members.clone(), folds: entry.folds.clone() },
                supply: Supply {
                    given: folders.clone(),
                    without: entry.without.clone(),
                    generated: entry.generated,
                },
            }
        };
        let plan: Plan = session.ask("plan", request).map_err(|why| {
            let verdict = if Exit::of(&why) == Exit::BadInput {
                self.choice.blame()
            } else {
                Verdict::Unchecked
            };
            (verdict, format!("the recipe has no plan: {why:#}"))
        })?;
        compare(&plan, record).map_err(|why| (self.choice.blame(), why))?;
        Ok(plan)
    }
}

fn compare(plan: &Plan, record: &Record) -> Result<(), String> {
    for task in &plan.tasks {
        let name = &task.name;
        let recorded = record
            .task(name)
            .ok_or_else(|| format!("the recipe plans {name}, which the run lacks"))?;
        if let Some((key, planned, recorded)) =
            in_trees("", &task.settings, &recorded.settings).first()
        {
            return Err(format!(
                "{name} did not run as the recipe says: `{key}` is {}",
                against(planned, recorded)
            ));
        }
    }
    if plan.tasks.len() != record.tasks.len() || plan.products != record.products {
        return Err("the run has other tasks or products than its recipe plans".to_owned());
    }
    Ok(())
}

//! A prediction: a finished run's networks and ensemble on other images, with an entry of its own.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use host_abi::{DATA, Plan, PredictionRequest, Request, Supply};

use super::weights::{self, Weights};
use super::{Session, Work, inputs, schedule};
use crate::device::Machine;
use crate::error::{bad_input, plugin_is_too_old};
use crate::recipe::Recipe;
use crate::record::{RECORD_FORMAT, Record};
use crate::registry::{Entry, Run};
use crate::root::Root;
use crate::setup::library::{Library, Provenance};
use crate::setup::trust;

/// A finished run, and a plugin that has planned how to predict with it.
pub struct Predictor<'a> {
    pub session: Session<'a>,
    pub plan: Plan,
    pub run: &'a Run,
    record: Record,
}

#[derive(Clone, Copy)]
pub struct Wishes<'a> {
    pub machine: &'a Machine,
    pub trust_plugin: bool,
    pub probabilities: bool,
}

impl<'a> Predictor<'a> {
    /// With the run's own plugin, or else with the installed one of that name.
    pub fn open(root: &'a Root, run: &'a Run, wishes: Wishes<'_>) -> Result<Self> {
        let (entry, id) = (&run.entry, run.id.short());
        let record = Record::of(run, &root.store)?;
        if record.format > RECORD_FORMAT {
            return Err(bad_input!("run {id} is of a later format; install a newer host"));
        }
        let recipe = Recipe::recorded(entry, &root.store)?;
        let attempt = |library| plan(root, run, &record, &recipe, library, wishes);

        let why = match trust::stored_plugin(entry, root, wishes.trust_plugin) {
            Ok(library) => {
                match attempt(Library { provenance: provenance(entry, &record, root), ..library })?
                {
                    Some((session, plan)) => return Ok(Self { session, plan, run, record }),
                    None => "is older than `host predict`",
                }
            }
            Err(why) => why,
        };
        let name = &recipe.plugin;
        let Some((session, plan)) = trust::stand_in(name)?.map(attempt).transpose()?.flatten()
        else {
            return Err(bad_input!(
                "the plugin of run {id} {why}, and no `{name}` that can predict is installed to \
                 stand in. With the plugin's source, build it with this host and repeat the run \
                 with --reuse {id}, which trains nothing again"
            ));
        };
        if session.plugin != entry.plugin {
            tracing::warn!(
                "the stored plugin {why}, so the installed one stands in; it is another build, \
                 whose last bits may differ"
            );
        }
        Ok(Self { session, plan, run, record })
    }

    /// The pretrained networks that the run used as they are.
    pub fn weights(&self) -> Result<BTreeMap<String, Weights>> {
        weights::gather(&self.plan, &self.session, |name, _| {
            let digest = self.record.weights.get(name).context("the run did not use them")?;
            weights::find_again(name, *digest, &self.session.root.store)
                .with_context(|| format!("no file here has the digest {digest}"))
        })
    }

    /// Predicts the images of a folder, and records that.
    pub fn execute(self, data: PathBuf) -> Result<(Run, Record)> {
        let (session, earlier) = (&self.session, &self.run.entry);
        let weights = &self.weights()?;
        let supply = Supply { given: [(DATA.to_owned(), data)].into(), ..Supply::default() };
        let folders = &inputs::hash(&[DATA], &supply, session)?;
        let work = Work { session, plan: &self.plan, folders, weights, donor: None };
        let (record, _) = work.perform()?;
        let entry = Entry {
            profile: earlier.profile.clone(),
            predicts: Some(self.run.first_id()),
            recipe: earlier.recipe,
            ..work.entry(&record)?
        };
        Ok((work.enter(entry)?, record))
    }
}

/// So that `audit --rebuild` can check a prediction as it checks its run.
fn provenance(entry: &Entry, record: &Record, root: &Root) -> Option<Provenance> {
    Some(Provenance { source: root.store.get(entry.source?).ok()?, toolchain: record.toolchain? })
}

/// `None` if the plugin is too old to predict.
fn plan<'a>(
    root: &'a Root,
    run: &Run,
    record: &Record,
    recipe: &Recipe,
    library: Library,
    wishes: Wishes<'_>,
) -> Result<Option<(Session<'a>, Plan)>> {
    // On a processor, the numerics of the run's own test rows, which were the last to be computed.
    let numerics = record.tasks.iter().rev().find_map(|task| task.numerics.as_ref());
    let numerics = numerics.filter(|it| !it.is_of_a_card());
    let machine = wishes.machine.like(numerics);
    let mut session =
        Session::with_plugin(root, recipe.clone(), &machine, Some(1), |_, _| Ok(library))?;
    session.limit_to(numerics.map(|it| it.instruction_set.clone()));

    let request = PredictionRequest {
        run: run.first_id(),
        recipe: recipe.for_plugin(),
        submission: record.submission().context("the run has no submission")?.settings.clone(),
        probabilities: wishes.probabilities,
    };
    match session.ask("plan", Request::PlanPrediction(request)) {
        Ok(plan) => schedule::check_order(&plan).map(|()| Some((session, plan))),
        Err(why) if plugin_is_too_old(&why) => Ok(None),
        Err(why) => Err(why),
    }
}

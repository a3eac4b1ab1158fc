//! Turns a recipe into a graph of tasks.
//!
//! Each method asks for one artifact and plans what it needs first, once. So the graph holds only
//! what the chosen members and folds need, in an order that can run.

mod data;
mod needs;
mod networks;
pub mod prediction;
mod scope;

use std::collections::BTreeSet;

use host_abi::{Artifact, DATA, Plan, Products, Selection, SetFiles, Supply, Task, TrainingRows};

use self::needs::Needs;
use self::scope::Scope;
use crate::recipe::{Keep, Member, Recipe};
use crate::tasks::artifacts::{self, Subject, TEST, TRAIN};
use crate::tasks::{Combine, Job, Submit};
use crate::{Data, Ensemble, Failure, FitsOn, Plugin, Result};

pub use self::scope::fold_count;

struct Planner<'a, P: Plugin> {
    recipe: &'a Recipe<P>,
    scope: &'a Scope,
    tasks: Vec<Task>,
    rehearsals: Vec<Task>,
    planned: BTreeSet<String>,
    rows: Vec<TrainingRows>,
}

pub fn plan<P: Plugin>(recipe: &Recipe<P>, selection: &Selection, supply: &Supply) -> Result<Plan> {
    let scope = &Scope::new(recipe, selection, supply)?;
    let mut planner = Planner {
        recipe,
        scope,
        tasks: Vec::new(),
        rehearsals: Vec::new(),
        planned: BTreeSet::new(),
        rows: Vec::new(),
    };
    let members: Vec<&str> = scope.members.iter().map(|&place| recipe.names()[place]).collect();
    let ensemble = if members.len() == recipe.members.len() {
        recipe.ensemble.clone()
    } else {
        let narrowed = recipe.ensemble.narrowed(&members);
        narrowed.map_err(|why| Failure::input(format!("--member: {why}")))?
    };

    // Whatever is wrong with any folder shows before the first network trains.
    for set in scope.sets() {
        planner.set(&set)?;
    }
    let folds = planner.folds(TRAIN)?;
    let report = planner.ensemble(&ensemble)?;
    let submission = planner.submission(ensemble)?;
    let files = |name: String| SetFiles {
        fingerprints: artifacts::fingerprints(&name),
        folds: scope.scored().contains(&name).then(|| artifacts::folds(&name)),
        name,
    };
    let sets = scope.sets().into_iter().chain([TEST.to_owned()]).map(files).collect();
    Ok(Plan {
        members: members.into_iter().map(str::to_owned).collect(),
        inputs: scope
            .inputs
            .iter()
            .map(|input| (input.name.to_owned(), input.about.to_owned()))
            .collect(),
        tasks: planner.tasks,
        // A single member has no turn to wait for.
        rehearsals: if planner.rehearsals.len() > 1 { planner.rehearsals } else { Vec::new() },
        sample_submission: P::Data::SAMPLE_SUBMISSION.to_owned(),
        products: Products {
            folds: Some(folds),
            sets,
            rows: planner.rows,
            report,
            submission,
            probabilities: None,
        },
    })
}

impl<P: Plugin> Planner<'_, P> {
    /// Plans the task that writes `artifact`, unless it is planned already.
    fn once(
        &mut self,
        artifact: Artifact,
        describe: impl FnOnce(&mut Self, &mut Needs) -> Result<Job<P>>,
    ) -> Result<Artifact> {
        if self.planned.insert(artifact.task.clone()) {
            let mut needs = Needs::default();
            let job = describe(self, &mut needs)?;
            self.tasks.push(needs.into_task(&artifact.task, &job)?);
        }
        Ok(artifact)
    }

    fn ensemble(&mut self, ensemble: &P::Ensemble) -> Result<Artifact> {
        let (recipe, scope) = (self.recipe, self.scope);
        self.once(artifacts::report(), |planner, needs| {
            let variants = [vec![ensemble.clone()], ensemble.alternatives()].concat();
            let on_training = variants.iter().any(|it| it.fits_on() == FitsOn::Training);
            needs.lightgbm_for(&variants);
            for set in scope.scored() {
                needs.artifact(planner.set(&set)?);
                needs.artifact(planner.folds(&set)?);
            }
            for &place in &scope.members {
                let held_out =
                    scope.scored().into_iter().filter(|_| scope.holds_out).map(Subject::HeldOut);
                let passes = ensemble.training_passes(&recipe.members[place].name).len();
                let subjects: Vec<_> = held_out
                    .chain((0..passes).filter(|_| on_training).map(Subject::Training))
                    .collect();
                for &fold in &scope.folds {
                    for subject in &subjects {
                        needs.artifact(planner.predictions(place, fold, subject.clone())?);
                    }
                }
            }
            let members = || scope.members.iter().map(|&place| &recipe.members[place]);
            Ok(Job::Ensemble(Combine {
                ensemble: ensemble.clone(),
                seed: recipe.seed,
                labels: recipe.data.labels(),
                class_names: recipe.data.class_names(),
                long_form: recipe.data.long_form(),
                members: members().map(|member| member.name.clone()).collect(),
                folds: scope.folds.clone(),
                scored_inputs: scope.scored().split_off(1),
                optimism: optimism(recipe, scope),
            }))
        })
    }

    fn submission(&mut self, ensemble: P::Ensemble) -> Result<Artifact> {
        let (recipe, scope) = (self.recipe, self.scope);
        self.once(artifacts::submission(), |planner, needs| {
            needs.folder(DATA);
            needs.artifact(planner.set(TEST)?);
            needs.artifact(artifacts::fitted());
            needs.lightgbm_for(std::slice::from_ref(&ensemble));
            let mut networks = Vec::new();
            for &place in &scope.members {
                let member = &recipe.members[place];
                for fold in scope.test_folds(&member.test_folds) {
                    needs.artifact(planner.predictions(
                        place,
                        fold,
                        Subject::All(TEST.to_owned()),
                    )?);
                    networks.push((member.name.clone(), fold));
                }
            }
            let wants_probabilities =
                P::METRIC.is_none() && ensemble.scoring().metric.needs_scores();
            let data = recipe.data.clone();
            Ok(Job::Submission(Submit { data, ensemble, networks, wants_probabilities }))
        })
    }
}

fn optimism<P: Plugin>(recipe: &Recipe<P>, scope: &Scope) -> Vec<String> {
    let any = |test: fn(&Member<P>) -> bool| {
        scope.trained.iter().any(|&place| test(&recipe.members[place]))
    };
    let reasons = [
        (
            any(|member| member.stages.iter().any(|stage| stage.keep == Keep::Best)),
            "the best epoch is picked on the scored rows",
        ),
        (
            any(|member| member.clean.is_some()),
            "labels are cleaned by networks that trained on the scored rows",
        ),
    ];
    reasons.into_iter().filter(|(holds, _)| *holds).map(|(_, why)| why.to_owned()).collect()
}

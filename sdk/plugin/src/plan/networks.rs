//! The tasks that train networks and run them.

use host_abi::Artifact;
use host_abi::names::Network;

use super::{Needs, Planner};
use crate::recipe::{EARLIER_RUN, FINAL_WEIGHTS, Keep, Member, Recipe, Regime, snapshots};
use crate::tasks::artifacts::{self, INHERITED, PRETRAINED, Subject, TRAIN};
use crate::tasks::{Fit, Job, Predict, Rehearse, Validation, Weights};
use crate::{Data, Ensemble, Failure, Plugin, Result};

impl<P: Plugin> Planner<'_, P> {
    pub(super) fn predictions(
        &mut self,
        place: usize,
        fold: u32,
        subject: Subject,
    ) -> Result<Artifact> {
        let (recipe, member) = (self.recipe, &self.recipe.members[place]);
        self.once(artifacts::predictions(&member.name, fold, &subject), |planner, needs| {
            needs.artifact(planner.set(subject.set())?);
            if !matches!(subject, Subject::All(_)) {
                needs.artifact(planner.folds(subject.set())?);
            }
            let mut weights = Vec::new();
            if member.is_trained() {
                for (epoch, snapshot) in planner.training(place, Some(fold), member.regime())? {
                    needs.artifact(snapshot.clone());
                    weights.push((epoch, Weights::Trained(snapshot)));
                }
            } else {
                planner.start(place, Some(fold), needs)?;
                weights.push((0, Weights::Original));
            }
            Ok(Job::Predict(prediction_of(recipe, member, fold, subject, weights)))
        })
    }

    /// The snapshots of a fold, or with no fold those of pretraining, by their epochs.
    fn training(
        &mut self,
        place: usize,
        fold: Option<u32>,
        regime: Regime<P::Train>,
    ) -> Result<Vec<(usize, Artifact)>> {
        let (recipe, member, scope) = (self.recipe, &self.recipe.members[place], self.scope);
        let file =
            |(epoch, file): (usize, String)| (epoch, artifacts::weights(&member.name, fold, &file));
        let files: Vec<_> = snapshots(&regime.stages).into_iter().map(file).collect();
        self.once(files[0].1.clone(), |planner, needs| {
            let pretrain =
                member.pretrain.as_ref().filter(|it| fold.is_some() && scope.has_input(&it.input));
            let start = pretrain
                .map(|pretrain| planner.training(place, None, member.pretraining(pretrain)));
            match start.transpose()?.and_then(|mut snapshots| snapshots.pop()) {
                Some((_, last)) => needs.renamed(PRETRAINED, last),
                None => planner.start(place, fold, needs)?,
            }
            let (rows, sets) = planner.rows(place, fold)?;
            needs.artifact(rows.clone());
            for set in &sets {
                needs.artifact(planner.set(set)?);
            }
            let keeps_best = regime.stages.iter().any(|stage| stage.keep == Keep::Best);
            let validation = fold.filter(|_| keeps_best).map(|fold| {
                needs.artifact(artifacts::folds(TRAIN));
                Validation {
                    fold,
                    scoring: recipe.ensemble.scoring(),
                    classes: member.classes.clone(),
                }
            });
            Ok(Job::Train(Fit {
                data: recipe.data.clone(),
                seed: recipe.seed,
                blueprint: member.blueprint(),
                regime,
                targets: fold.map(|_| member.targets(&recipe.data.labels().targets)),
                rows,
                sets,
                validation,
            }))
        })?;
        Ok(files)
    }

    /// Gives a task what the member starts from. The first time, that is rehearsed too.
    fn start(&mut self, place: usize, fold: Option<u32>, needs: &mut Needs) -> Result<()> {
        let member = &self.recipe.members[place];
        let name = format!("rehearse/{}", member.name);
        if self.planned.insert(name.clone()) {
            let mut own = Needs::default();
            self.origin(place, fold, &mut own)?;
            let job = Job::<P>::Rehearse(Rehearse {
                place,
                blueprint: member.blueprint(),
                targets: member.targets(&self.recipe.data.labels().targets),
                takes_head: !member.is_trained(),
            });
            self.rehearsals.push(own.into_task(&name, &job)?);
        }
        self.origin(place, fold, needs)
    }

    /// Pretrained weights, or a network of an earlier run.
    fn origin(&self, place: usize, fold: Option<u32>, needs: &mut Needs) -> Result<()> {
        let (member, key) = (&self.recipe.members[place], format!("members.{place}.weights"));
        let Some(path) = member.weights.strip_prefix(EARLIER_RUN) else {
            needs.pretrained(PRETRAINED, &member.weights, key);
            return Ok(());
        };
        if !member.is_trained() {
            return Err(Failure::recipe(
                &key,
                "a member that starts from an earlier run needs `stages`",
            ));
        }
        let (run, source, fixed) = earlier_network(path).ok_or_else(|| {
            Failure::recipe(&key, "expected run:ID, run:ID/MEMBER or run:ID/MEMBER/fold-N")
        })?;
        let (source, fold) = (source.unwrap_or(&member.name), fixed.or(fold).unwrap_or(0));
        needs.of_run(INHERITED, run, artifacts::weights(source, Some(fold), FINAL_WEIGHTS), &key);
        Ok(())
    }
}

/// The run, and the member and the fold if they are given.
fn earlier_network(path: &str) -> Option<(&str, Option<&str>, Option<u32>)> {
    if path.split('/').any(str::is_empty) {
        return None;
    }
    match path.split_once('/') {
        None => Some((path, None, None)),
        Some((run, member)) if !member.contains('/') => Some((run, Some(member), None)),
        Some((run, network)) => {
            let Network { member, fold } = Network::parse(network)?;
            Some((run, Some(member), Some(fold?)))
        }
    }
}

pub(super) fn prediction_of<P: Plugin>(
    recipe: &Recipe<P>,
    member: &Member<P>,
    fold: u32,
    subject: Subject,
    weights: Vec<(usize, Weights)>,
) -> Predict<P> {
    let mut blueprint = member.blueprint();
    let views = match subject {
        Subject::All(_) => member.views.clone(),
        Subject::HeldOut(_) => member.held_out_views().to_vec(),
        Subject::Training(pass) => {
            blueprint
                .evaluate
                .extend(recipe.ensemble.training_passes(&member.name).swap_remove(pass));
            vec![host_vision::View::default()]
        }
    };
    Predict {
        data: recipe.data.clone(),
        seed: recipe.seed,
        member: member.name.clone(),
        fold,
        blueprint,
        targets: member.targets(&recipe.data.labels().targets),
        weights,
        subject,
        views,
    }
}

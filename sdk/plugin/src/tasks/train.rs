//! Trains one network.

use host_abi::{Artifact, Outputs};
use host_tables::{Matrix, Scoring, Target};
use host_vision::{Pipeline, View};
use serde::{Deserialize, Serialize};

use super::artifacts::{PRETRAINED, Subject, TRAIN};
use super::{Context, training_rows};
use crate::boundary::Meter;
use crate::data::{Sample, Set};
use crate::engine::{Feed, Footprint, Judge, Net, Trainer, Viewer};
use crate::recipe::{Blueprint, Keep, Regime};
use crate::{Data, Failure, Model, Plugin, Result};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Fit<P: Plugin> {
    pub data: P::Data,
    pub seed: u64,
    pub blueprint: Blueprint<P::Model>,
    pub regime: Regime<P::Train>,
    /// In pretraining, those of the input.
    pub targets: Option<Vec<Target>>,
    pub rows: Artifact,
    /// The sets of the rows. The competition's is the first, where it is among them.
    pub sets: Vec<String>,
    /// Only where a stage keeps its best epoch.
    pub validation: Option<Validation>,
}

#[derive(Serialize, Deserialize)]
pub struct Validation {
    pub fold: u32,
    pub scoring: Scoring,
    /// From the competition's classes to the member's own.
    pub classes: Option<Vec<u32>>,
}

impl<P: Plugin> Fit<P> {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Outputs> {
        let (blueprint, regime, seed) = (&self.blueprint, &self.regime, context.seed(self.seed));
        let sets = self.sets.iter().map(|name| context.set(name)).collect::<Result<Vec<_>>>()?;
        let rows = training_rows::read(context.input(&self.rows)?, &self.sets)?;
        let targets = &self.targets.clone().unwrap_or_else(|| sets[0].targets.clone());
        let (held_out, truth) = self.held_out(&sets[0], context)?;

        let net = &Net::new(
            blueprint,
            P::Data::CHANNELS,
            targets,
            context.compute(),
            seed.with("weights"),
        )?;
        let spare = Footprint::of(net, regime)?
            .require(blueprint.batch.min(rows.len()), regime.accumulate)?;
        context
            .optional(PRETRAINED)
            .iter()
            .try_for_each(|weights| net.start_from(weights, false))?;

        let pictures =
            &context.pictures(&self.data, sets, &blueprint.prepare, blueprint.size, spare / 2)?;
        let viewer = &Viewer {
            pictures,
            pipeline: Pipeline::new(&blueprint.evaluate, blueprint.size).map_err(Failure::task)?,
            views: &[View::default()],
            seed,
            batch: blueprint.batch,
            threads: context.compute().loader_threads,
            meter: &Meter::new(self.images(rows.len(), held_out.len())),
        };
        let score = |outputs: &[Matrix]| {
            let scoring = &self.validation.as_ref()?.scoring;
            Some(scoring.score(targets, &truth, &P::Model::decide(outputs, targets))?.value)
        };
        let judge = self.validation.as_ref().map(|validation| Judge {
            samples: held_out,
            score: &score,
            higher_is_better: validation.scoring.metric.higher_is_better(),
        });
        let feed = &Feed::new(pictures, &rows, blueprint.size, regime)?;
        let trainer =
            Trainer { net, feed, viewer, regime, targets, judge, seed, output: &context.0.output };
        Ok(Outputs { results: trainer.run()?, numerics: Some(net.numerics.clone()) })
    }

    /// The rows that pick the best epoch, and their truth.
    fn held_out(
        &self,
        competition: &Set,
        context: &Context<'_>,
    ) -> Result<(Vec<Sample>, Vec<Vec<u32>>)> {
        let Some(Validation { fold, classes, .. }) = &self.validation else {
            return Ok(Default::default());
        };
        let rows = context.rows_of(&Subject::HeldOut(TRAIN.to_owned()), *fold, competition)?;
        let mut truth = competition.truth(&rows);
        if let Some(classes) = classes {
            truth[0] = truth[0].iter().map(|&label| classes[label as usize]).collect();
        }
        Ok((rows.into_iter().map(|row| Sample { set: 0, row }).collect(), truth))
    }

    /// All that pass through the network.
    fn images(&self, rows: usize, held_out: usize) -> usize {
        let of_stage = |stage| {
            let trained = self.regime.rows_per_epoch(stage, rows, self.blueprint.batch);
            let judged = if stage.keep == Keep::Best { held_out } else { 0 };
            let monitored =
                if stage.schedule.needs_monitor() { rows.min(stage.monitor_rows) } else { 0 };
            stage.epochs * (trained + judged + monitored)
        };
        self.regime.stages.iter().map(of_stage).sum()
    }
}

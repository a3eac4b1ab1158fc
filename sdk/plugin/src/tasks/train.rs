//! Trains one network.

use host_abi::{Artifact, Outputs};
use host_tables::{Matrix, Scoring, Target};
use host_vision::{Pipeline, View};
use serde::{Deserialize, Serialize};

use super::artifacts::{INHERITED, PRETRAINED, Subject, TRAIN};
use super::{Context, training_rows};
use crate::data::{Sample, Set};
use crate::engine::{
    Board, Course, Feed, Footprint, Halt, Judge, Keeper, Net, Row, Start, Trainer, Viewer, Watcher,
};
use crate::events::Meter;
use crate::recipe::{Blueprint, Keep, Regime, Stage};
use crate::{Data, Failure, Model, Plugin, Result, Train};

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
        let net = self.net(context)?;
        let keeper = Keeper::new(context.0, &net.numerics)?;
        let (start, events) = (keeper.start()?, context.0.events.as_deref());
        let mut watcher = Board::beside(keeper, events, start.is_some());
        match self.train(&net, start, &mut watcher, context) {
            Ok(results) => Ok(net.outputs(results)),
            Err(Halt::Failed(failure)) => Err(failure),
            Err(Halt::Replayed(_)) => unreachable!("only a replay's watcher says so"),
        }
    }

    pub(super) fn rows(&self, context: &Context<'_>) -> Result<(Vec<Set>, Vec<Row>)> {
        let sets = self.sets.iter().map(|name| context.set(name)).collect::<Result<_>>()?;
        Ok((sets, training_rows::read(context.input(&self.rows)?, &self.sets)?))
    }

    pub(super) fn course(&self, rows: usize, context: &Context<'_>) -> Course<'_, P::Train> {
        Course {
            regime: &self.regime,
            rows,
            batch: self.blueprint.batch,
            seed: context.seed(self.seed),
        }
    }

    pub(super) fn net(&self, context: &Context<'_>) -> Result<Net> {
        let seed = context.seed(self.seed).with("weights");
        Net::new(
            &self.blueprint,
            P::Data::CHANNELS,
            &self.targets(context)?,
            context.compute(),
            seed,
        )
    }

    fn targets(&self, context: &Context<'_>) -> Result<Vec<Target>> {
        self.targets.clone().map_or_else(|| Ok(context.set(&self.sets[0])?.targets), Ok)
    }

    /// Trains a new network, and returns the names of the weights' files.
    pub(super) fn train(
        &self,
        net: &Net,
        start: Start,
        watcher: &mut dyn Watcher,
        context: &Context<'_>,
    ) -> Result<Vec<String>, Halt> {
        let (blueprint, regime, targets) = (&self.blueprint, &self.regime, &self.targets(context)?);
        let (sets, rows) = self.rows(context)?;
        let (course, (held_out, truth)) =
            (&self.course(rows.len(), context), self.held_out(&sets[0], context)?);
        let spare = Footprint::of(net, regime)?
            .require(blueprint.batch.min(rows.len()), regime.accumulate)?;
        if let Some(weights) = context.optional(PRETRAINED).filter(|_| start.is_none()) {
            context.start_from(net, weights, false)?;
        }
        if let Some(weights) = context.optional(INHERITED).filter(|_| start.is_none()) {
            net.inherit(weights)?;
        }

        let images: Vec<_> =
            course.epochs().map(|stage| images_in(stage, course, held_out.len())).collect();
        let done = images.iter().take(start.as_ref().map_or(0, |(_, ledger)| ledger.epochs.len()));
        let pictures =
            &context.pictures(&self.data, sets, &blueprint.prepare, blueprint.size, spare / 2)?;
        let viewer = &Viewer {
            pictures,
            pipeline: Pipeline::new(&blueprint.evaluate, blueprint.size).map_err(Failure::task)?,
            views: &[View::default()],
            seed: course.seed,
            batch: blueprint.batch,
            threads: context.compute().loader_threads,
            meter: &Meter::starting_at(done.sum(), images.iter().sum()),
        };
        let score = |outputs: &[Matrix]| {
            let (scoring, decisions) =
                (&self.validation.as_ref()?.scoring, P::Model::decide(outputs, targets));
            match P::METRIC {
                Some(metric) => metric.of(&truth, &decisions),
                None => Some(scoring.score(targets, &truth, &decisions)?.value),
            }
        };
        let judge = self.validation.as_ref().map(|validation| Judge {
            samples: held_out,
            score: &score,
            higher_is_better: P::METRIC
                .map_or(validation.scoring.metric.higher_is_better(), |it| it.higher_is_better),
        });
        let feed = &Feed::new(pictures, &rows, blueprint.size, regime)?;
        Trainer { net, course, feed, viewer, targets, judge, output: &context.0.output }
            .run(start, watcher)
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
}

/// All that pass through the network in one of the stage's epochs.
fn images_in<T: Train>(stage: &Stage<T>, course: &Course<'_, T>, held_out: usize) -> usize {
    let judged = if stage.keep == Keep::Best { held_out } else { 0 };
    let monitored =
        if stage.schedule.needs_monitor() { course.rows.min(stage.monitor_rows) } else { 0 };
    course.rows_in(stage) + judged + monitored
}

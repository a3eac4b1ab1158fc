//! The training loop: stages, epochs, and which weights are kept.

use std::path::Path;

use host_optim::{Average, Named, Schedule, Truth};
use host_random::Seed;
use host_tables::{Matrix, Target};
use tch::{Device, Tensor};

use super::feed::{Lot, deal};
use super::history::History;
use super::prefetch::prefetch;
use super::{Feed, Net, Stepper, Viewer};
use crate::data::Sample;
use crate::predictions::tensor_of;
use crate::recipe::{Keep, Regime, Stage, snapshots};
use crate::{Result, Train};

/// Scores a network on the held-out rows.
pub struct Judge<'a> {
    pub samples: Vec<Sample>,
    /// The score of the outputs, where it is defined.
    pub score: &'a dyn Fn(&[Matrix]) -> Option<f64>,
    pub higher_is_better: bool,
}

pub struct Trainer<'a, T: Train> {
    pub net: &'a Net,
    pub feed: &'a Feed<'a>,
    /// Sees rows as they are, under one view. Its batch, threads and meter serve training too.
    pub viewer: &'a Viewer<'a>,
    pub regime: &'a Regime<T>,
    pub targets: &'a [Target],
    pub judge: Option<Judge<'a>>,
    pub seed: Seed,
    pub output: &'a Path,
}

/// All that changes in a stage, besides the network.
struct State<'a> {
    stepper: Stepper<'a>,
    schedule: Schedule,
    average: Option<Average>,
}

/// The best merit so far, and its weights.
type Best = Option<(f64, Named)>;

impl<T: Train> Trainer<'_, T> {
    /// Trains, and returns the names of the weights' files that it wrote.
    pub fn run(&self) -> Result<Vec<String>> {
        let (mut history, mut best) = (History::default(), None);
        for stage in &self.regime.stages {
            self.stage(stage, &mut history, &mut best)?;
        }
        let files: Vec<_> =
            snapshots(&self.regime.stages).into_iter().map(|(_, file)| file).collect();
        self.net.save(&self.output.join(&files[files.len() - 1]))?;
        history.write(self.output)?;
        Ok(files)
    }

    fn stage(&self, stage: &Stage<T>, history: &mut History, best: &mut Best) -> Result<()> {
        let counts = self.feed.class_counts(self.targets);
        let mut state = State {
            stepper: Stepper::new(self.net, self.regime, stage, &counts),
            schedule: Schedule::new(&stage.schedule, stage.epochs),
            average: stage.average.map(|decay| Average::new(self.net.parameters.tensors(), decay)),
        };
        best.take_if(|_| stage.keep == Keep::Last);
        for epoch in 0..stage.epochs {
            self.epoch(stage, epoch, &mut state, history)?;
            let monitored =
                stage.schedule.needs_monitor().then(|| self.monitor(stage, &counts)).transpose()?;
            if let Some(loss) = monitored {
                state.schedule.observe(epoch, loss);
            }

            let trained = state.average.as_ref().map(|_| self.net.copy());
            state.average.iter().try_for_each(|average| self.net.assign(&average.state()))?;
            let score = if stage.keep == Keep::Best { self.compete(best)? } else { None };
            history.end_epoch(&stage.name, monitored, score);
            self.snapshot(history.epochs())?;
            // A stage ends on its average.
            trained
                .filter(|_| epoch + 1 < stage.epochs)
                .iter()
                .try_for_each(|it| self.net.assign(it))?;
        }
        best.iter().try_for_each(|(_, weights)| self.net.assign(weights))
    }

    fn epoch(
        &self,
        stage: &Stage<T>,
        epoch: usize,
        state: &mut State<'_>,
        history: &mut History,
    ) -> Result<()> {
        let (feed, &Viewer { batch, threads, meter, .. }) = (self.feed, self.viewer);
        let (rows, seed) = (feed.rows().len(), self.seed.at(history.epochs() as u64));
        let lots = deal(
            rows,
            self.regime.rows_per_epoch(stage, rows, batch),
            batch,
            self.regime.accumulate,
            seed,
        );
        let mut losses = Vec::new();
        let make = |lot: &Lot, workspace: &mut _| feed.batch(&lot.rows, seed, lot.seed, workspace);
        prefetch(&lots, threads, make, |lot, batch| {
            losses.push(state.stepper.accumulate(&batch, lot.share, lot.seed));
            if let Some(elapsed) = lot.step_at {
                let rate = state.schedule.rate(epoch as f64 + elapsed);
                state.stepper.update(rate);
                state.average.iter_mut().for_each(Average::update);
                history.step(rate, losses.drain(..).sum())?;
            }
            let loss =
                history.latest_loss().map(|loss| format!(", loss {loss:.3}")).unwrap_or_default();
            meter.note(format!("{} epoch {}/{}{loss}", stage.name, epoch + 1, stage.epochs));
            meter.advance(lot.rows.len());
            Ok(())
        })?;
        history.read_losses()
    }

    fn infer(&self, samples: &[Sample]) -> Result<Vec<Matrix>> {
        Ok(self.viewer.run(samples, |pixels| self.net.infer(pixels))?.swap_remove(0))
    }

    /// The loss on the same training rows in every epoch, without augmentation.
    fn monitor(&self, stage: &Stage<T>, counts: &[Vec<usize>]) -> Result<f64> {
        let (all, seed) = (self.feed.rows(), self.seed.with("monitor"));
        let chosen = seed.draws().permutation(all.len()).into_iter().take(stage.monitor_rows);
        let rows: Vec<_> = chosen.map(|place| &all[place]).collect();
        let outputs = self.infer(&rows.iter().map(|row| row.sample).collect::<Vec<_>>())?;
        let outputs: Vec<_> = outputs.iter().map(tensor_of).collect();
        let labels_of = |target: usize| {
            Tensor::from_slice(
                &rows.iter().map(|row| i64::from(row.labels[target])).collect::<Vec<_>>(),
            )
        };
        let labels: Vec<_> = (0..self.targets.len()).map(labels_of).collect();
        let criterion = self.regime.loss.monitored().criterion(stage.trains, counts, Device::Cpu);
        Ok(criterion(&outputs, &labels.iter().map(Truth::plain).collect::<Vec<_>>(), seed)
            .double_value(&[]))
    }

    /// Scores the present weights, and keeps them unless earlier ones were better.
    fn compete(&self, best: &mut Best) -> Result<Option<f64>> {
        let Some(judge) = &self.judge else {
            return Ok(None);
        };
        let score = (judge.score)(&self.infer(&judge.samples)?);
        let merit = score
            .map_or(f64::NEG_INFINITY, |score| if judge.higher_is_better { score } else { -score });
        if best.as_ref().is_none_or(|(earlier, _)| merit >= *earlier) {
            *best = Some((merit, self.net.copy()));
        }
        Ok(score)
    }

    fn snapshot(&self, epoch: usize) -> Result<()> {
        let mut early = snapshots(&self.regime.stages);
        early.pop();
        let mut due = early.iter().filter(|(due, _)| *due == epoch);
        due.try_for_each(|(_, file)| self.net.save(&self.output.join(file)))
    }
}

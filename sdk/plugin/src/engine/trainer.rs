//! The training loop: stages, epochs and steps, from the start or from a checkpoint.

use std::path::Path;

use host_optim::{Average, Truth};
use host_tables::{Matrix, Target};
use tch::{Device, Tensor};

use super::course::Lot;
use super::ledger::Ledger;
use super::prefetch::prefetch;
use super::state::{Best, State};
use super::{Checkpoint, Course, Feed, Halt, Net, Viewer, Watcher, checkpoint_file, digest_of_ids};
use crate::data::Sample;
use crate::predictions::tensor_of;
use crate::recipe::{Keep, Stage, snapshots};
use crate::{Result, Train};

/// Scores a network on the held-out rows.
pub struct Judge<'a> {
    pub samples: Vec<Sample>,
    /// The score of the outputs, where it is defined.
    pub score: &'a dyn Fn(&[Matrix]) -> Option<f64>,
    pub higher_is_better: bool,
}

/// A checkpoint, and the ledger up to it.
pub type Start = Option<(Checkpoint, Ledger)>;

pub struct Trainer<'a, T: Train> {
    pub net: &'a Net,
    pub course: &'a Course<'a, T>,
    pub feed: &'a Feed<'a>,
    /// Sees rows as they are, under one view. Its threads and meter serve training too.
    pub viewer: &'a Viewer<'a>,
    pub targets: &'a [Target],
    pub judge: Option<Judge<'a>>,
    pub output: &'a Path,
}

impl<T: Train> Trainer<'_, T> {
    /// Trains, and returns the names of the weights' files.
    pub fn run(&self, start: Start, watcher: &mut dyn Watcher) -> Result<Vec<String>, Halt> {
        let (regime, counts) = (self.course.regime, &self.feed.class_counts(self.targets));
        let (mut state, mut ledger) = match start {
            Some((checkpoint, ledger)) => {
                (State::restore(self.net, regime, counts, &checkpoint)?, ledger)
            }
            None => (State::new(self.net, regime, 0, counts, None), Ledger::default()),
        };
        loop {
            let (stage, next) = (&regime.stages[state.position.stage], state.position.stage + 1);
            state.stepper.capture(&self.course.batch_sizes(stage), self.targets)?;
            while state.position.epoch < stage.epochs {
                self.steps(stage, &mut state, &mut ledger, watcher)?;
                self.end_epoch(stage, counts, &mut state, &mut ledger)?;
                watcher.after_epoch(&ledger)?;
            }
            let best = state.finish()?;
            if next == regime.stages.len() {
                break;
            }
            state = State::new(self.net, regime, next, counts, best);
        }
        let files: Vec<_> = snapshots(&regime.stages).into_iter().map(|(_, file)| file).collect();
        self.net.save(&self.output.join(&files[files.len() - 1]))?;
        ledger.write(self.output)?;
        Ok(files)
    }

    /// The rest of the present epoch.
    fn steps(
        &self,
        stage: &Stage<T>,
        state: &mut State<'_>,
        ledger: &mut Ledger,
        watcher: &mut dyn Watcher,
    ) -> Result<(), Halt> {
        let (feed, &Viewer { pictures, threads, meter, .. }) = (self.feed, self.viewer);
        let (lots, seed) = (
            self.course.lots(stage, ledger.epochs.len()),
            self.course.seed_of(ledger.epochs.len()),
        );
        let make = |lot: &Lot, workspace: &mut _| {
            let batch = feed.batch(&lot.rows, seed, lot.seed, workspace)?;
            Ok((
                digest_of_ids(feed.rows(), &lot.rows, |set| pictures.set(set)),
                batch.digest(),
                batch,
            ))
        };
        let (mut ids, mut batches, mut losses) = (Vec::new(), Vec::new(), Vec::new());
        let rest = lots.get(state.position.lot..).unwrap_or_default();
        prefetch(rest, threads, make, |lot, (of_ids, of_batch, batch)| {
            ids.push(of_ids);
            batches.push(of_batch);
            losses.push(state.stepper.accumulate(&batch, lot.share, lot.seed));
            state.position.lot += 1;
            let (epoch, loss) = (state.position.epoch, ledger.latest_loss());
            let loss = loss.map(|loss| format!(", loss {loss:.3}")).unwrap_or_default();
            meter.note(format!("{} epoch {}/{}{loss}", stage.name, epoch + 1, stage.epochs));
            meter.advance(lot.rows.len());

            let Some(elapsed) = lot.step_at else { return Ok(()) };
            let rate = state.schedule.rate(epoch as f64 + elapsed);
            state.stepper.update(rate);
            state.average.iter_mut().for_each(Average::update);
            ledger.step(
                &std::mem::take(&mut ids),
                &std::mem::take(&mut batches),
                rate,
                losses.drain(..).sum(),
            )?;
            watcher.after_step(state, ledger)
        })?;
        Ok(ledger.read_losses()?)
    }

    fn end_epoch(
        &self,
        stage: &Stage<T>,
        counts: &[Vec<usize>],
        state: &mut State<'_>,
        ledger: &mut Ledger,
    ) -> Result<()> {
        let monitored =
            stage.schedule.needs_monitor().then(|| self.monitor(stage, counts)).transpose()?;
        if let Some(loss) = monitored {
            state.schedule.observe(state.position.epoch, loss);
        }
        let (ended, mut early) = (ledger.epochs.len() + 1, snapshots(&self.course.regime.stages));
        early.pop();
        let score = state.with_published(|best| {
            let mut due = early.iter().filter(|(epochs, _)| *epochs == ended);
            due.try_for_each(|(_, file)| self.net.save(&self.output.join(file)))?;
            if stage.keep == Keep::Best { self.compete(best) } else { Ok(None) }
        })?;

        (state.position.epoch, state.position.lot) = (state.position.epoch + 1, 0);
        let checkpoint = state.checkpoint()?;
        ledger.end_epoch(&stage.name, monitored, score, checkpoint.digest());
        if self.course.kept().contains(&ended) {
            checkpoint.write(&self.output.join(checkpoint_file(ended)))?;
        }
        Ok(())
    }

    fn infer(&self, samples: &[Sample]) -> Result<Vec<Matrix>> {
        Ok(self.viewer.run(samples, |pixels| self.net.infer(pixels))?.swap_remove(0))
    }

    /// The loss on the same training rows in every epoch, without augmentation.
    fn monitor(&self, stage: &Stage<T>, counts: &[Vec<usize>]) -> Result<f64> {
        let (all, seed) = (self.feed.rows(), self.course.seed.with("monitor"));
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
        let criterion =
            self.course.regime.loss.monitored().criterion(stage.trains, counts, Device::Cpu);
        Ok(criterion(&outputs, &labels.iter().map(Truth::plain).collect::<Vec<_>>(), seed)
            .double_value(&[]))
    }

    /// Scores the present weights, and keeps them unless earlier ones were better.
    fn compete(&self, best: &mut Best) -> Result<Option<f64>> {
        let Some(judge) = &self.judge else { return Ok(None) };
        let score = (judge.score)(&self.infer(&judge.samples)?);
        let merit = score.map(|score| if judge.higher_is_better { score } else { -score });
        if best.as_ref().is_none_or(|(earlier, _)| merit >= *earlier) {
            *best = Some((merit, self.net.copy()));
        }
        Ok(score)
    }
}

//! What each step saw and lost, and what each epoch ended on. A replay is compared with it.

use std::path::Path;

use host_abi::Digest;
use host_abi::names::{EPOCHS_FILE, STEPS_FILE};
use host_tables::{Sheet, write_csv};
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use crate::{Failure, Result};

pub const STEP_COLUMNS: [&str; 6] = ["step", "epoch", "rows", "batch", "rate", "loss"];
pub const EPOCH_COLUMNS: [&str; 6] =
    ["epoch", "stage", "loss", "monitored_loss", "held_out_score", "state"];
pub const EPOCH: usize = 1;
pub const ROWS: usize = 2;
pub const BATCH: usize = 3;
pub const LOSS: usize = 5;
pub const STATE: usize = 5;

/// Reading a loss waits for the card, so there they are read many at a time.
const UNREAD_ON_A_CARD: usize = 64;

/// A line of either file, as it is written: numbers have the shortest digits that keep every bit.
pub type Line = [String; 6];

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    pub steps: Vec<Line>,
    pub epochs: Vec<Line>,
    /// The losses of the last steps, which `steps` does not hold yet.
    #[serde(skip)]
    unread: Vec<Tensor>,
}

/// The ledger's name for the digests of a step's batches.
pub fn mark(digests: &[Digest]) -> String {
    Digest::of(digests.iter().map(Digest::to_string).collect::<String>()).to_string()[..16]
        .to_owned()
}

impl Ledger {
    /// Adds a step, from the digests of its batches' ids and of their pixels and labels.
    pub fn step(
        &mut self,
        rows: &[Digest],
        batches: &[Digest],
        rate: f64,
        loss: Tensor,
    ) -> Result<()> {
        let patience = if loss.device().is_cuda() { UNREAD_ON_A_CARD } else { 1 };
        let [step, epoch] = [&self.steps, &self.epochs].map(|lines| (lines.len() + 1).to_string());
        self.steps.push([
            step,
            epoch,
            mark(rows),
            mark(batches),
            format!("{rate:?}"),
            String::new(),
        ]);
        self.unread.push(loss);
        if self.unread.len() >= patience { self.read_losses() } else { Ok(()) }
    }

    /// The loss of the latest step that has been read.
    pub fn latest_loss(&self) -> Option<f32> {
        self.steps.iter().rev().nth(self.unread.len())?[LOSS].parse().ok()
    }

    /// Stops a training whose loss is no longer a number.
    pub fn read_losses(&mut self) -> Result<()> {
        if self.unread.is_empty() {
            return Ok(());
        }
        let losses = Tensor::stack(&std::mem::take(&mut self.unread), 0).to_kind(Kind::Float);
        let losses = Vec::<f32>::try_from(losses).map_err(Failure::task)?;
        let first = self.steps.len() - losses.len();
        for (line, loss) in self.steps[first..].iter_mut().zip(losses) {
            line[LOSS] = format!("{loss:?}");
            if !loss.is_finite() {
                let [step, epoch, ..] = line;
                return Err(Failure::task(format!(
                    "the loss is {loss} at step {step}, in epoch {epoch}; lower the schedule's `rate`, or set `clip`"
                )));
            }
        }
        Ok(())
    }

    pub fn end_epoch(
        &mut self,
        stage: &str,
        monitored: Option<f64>,
        score: Option<f64>,
        state: Digest,
    ) {
        let epoch = (self.epochs.len() + 1).to_string();
        let steps = || self.steps.iter().rev().take_while(|line| line[EPOCH] == epoch);
        let loss = steps().filter_map(|line| line[LOSS].parse::<f64>().ok()).sum::<f64>()
            / steps().count() as f64;
        let [loss, monitored, score] = [Some(loss), monitored, score]
            .map(|it| it.map(|it| format!("{it:.6}")).unwrap_or_default());
        tracing::debug!("epoch {epoch} ({stage}): loss {loss} {monitored} {score}");
        self.epochs.push([epoch, stage.to_owned(), loss, monitored, score, state.to_string()]);
    }

    /// The ledger as it stood after so many epochs.
    pub fn until(&self, epochs: usize) -> Self {
        let is_early = |line: &&Line| line[EPOCH].parse().is_ok_and(|epoch: usize| epoch <= epochs);
        Self {
            steps: self.steps.iter().take_while(is_early).cloned().collect(),
            epochs: self.epochs.iter().take(epochs).cloned().collect(),
            unread: Vec::new(),
        }
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let write = |file, columns: &[&str], lines: &[Line]| {
            write_csv(&folder.join(file), columns, lines.iter().map(|line| line.to_vec()))
        };
        let written = write(STEPS_FILE, &STEP_COLUMNS, &self.steps);
        written
            .and_then(|()| write(EPOCHS_FILE, &EPOCH_COLUMNS, &self.epochs))
            .map_err(Failure::task)
    }

    pub fn read(steps: &Path, epochs: &Path) -> Result<Self> {
        let read = |path, columns: [&str; 6]| -> Result<Vec<Line>> {
            let sheet = Sheet::read(path, &columns)?;
            Ok(sheet
                .rows()
                .map(|row| std::array::from_fn(|column| row.text(column).to_owned()))
                .collect())
        };
        Ok(Self {
            steps: read(steps, STEP_COLUMNS)?,
            epochs: read(epochs, EPOCH_COLUMNS)?,
            unread: Vec::new(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As on a card, where steps go on before their losses are read.
    #[test]
    fn of_losses_that_are_read_late_the_first_that_is_no_number_is_named() {
        let mut ledger = Ledger::default();
        for _ in 0..5 {
            ledger.step(&[], &[], 0.1, Tensor::from(1.0)).unwrap();
        }
        ledger.unread = [0.5, f32::INFINITY, f32::NAN].map(Tensor::from).into();
        let failure = ledger.read_losses().unwrap_err();
        assert!(failure.message.starts_with("the loss is inf at step 4, in epoch 1"), "{failure}");
    }
}

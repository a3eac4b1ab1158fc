//! The loss of each step and the score of each epoch, kept beside the weights.

use std::path::Path;

use host_tables::write_csv;
use tch::{Kind, Tensor};

use crate::{Failure, Result};

/// Reading a loss waits for the card, so there they are read many at a time.
const UNREAD_ON_A_CARD: usize = 64;

struct Step {
    epoch: usize,
    rate: f64,
    loss: f32,
}

#[derive(Default)]
pub struct History {
    steps: Vec<Step>,
    /// The losses of the last steps, which `steps` does not hold yet.
    unread: Vec<Tensor>,
    epochs: Vec<Vec<String>>,
}

impl History {
    /// The number of epochs that have ended, over all stages.
    pub fn epochs(&self) -> usize {
        self.epochs.len()
    }

    pub fn step(&mut self, rate: f64, loss: Tensor) -> Result<()> {
        let patience = if loss.device().is_cuda() { UNREAD_ON_A_CARD } else { 1 };
        self.steps.push(Step { epoch: self.epochs() + 1, rate, loss: f32::NAN });
        self.unread.push(loss);
        if self.unread.len() >= patience { self.read_losses() } else { Ok(()) }
    }

    /// The loss of the latest step that has been read.
    pub fn latest_loss(&self) -> Option<f32> {
        self.steps.iter().rev().nth(self.unread.len()).map(|step| step.loss)
    }

    /// Stops a training whose loss is no longer a number.
    pub fn read_losses(&mut self) -> Result<()> {
        if self.unread.is_empty() {
            return Ok(());
        }
        let losses = Tensor::stack(&std::mem::take(&mut self.unread), 0).to_kind(Kind::Float);
        let losses = Vec::<f32>::try_from(losses).map_err(Failure::task)?;
        for (place, loss) in (self.steps.len() - losses.len()..).zip(losses) {
            self.steps[place].loss = loss;
            if !loss.is_finite() {
                let (step, epoch) = (place + 1, self.steps[place].epoch);
                return Err(Failure::task(format!(
                    "the loss is {loss} at step {step}, in epoch {epoch}; lower the schedule's `rate`, or set `clip`"
                )));
            }
        }
        Ok(())
    }

    pub fn end_epoch(&mut self, stage: &str, monitored: Option<f64>, score: Option<f64>) {
        let epoch = self.epochs() + 1;
        let steps = || self.steps.iter().rev().take_while(|step| step.epoch == epoch);
        let loss = steps().map(|step| f64::from(step.loss)).sum::<f64>() / steps().count() as f64;
        let figures = [Some(loss), monitored, score]
            .map(|it| it.map(|it| format!("{it:.6}")).unwrap_or_default());
        tracing::debug!("epoch {epoch} ({stage}): {}", figures.join(" "));
        self.epochs
            .push([epoch.to_string(), stage.to_owned()].into_iter().chain(figures).collect());
    }

    pub fn write(self, folder: &Path) -> Result<()> {
        let cells = |(Step { epoch, rate, loss }, step): (&Step, usize)| {
            vec![step.to_string(), epoch.to_string(), format!("{rate:?}"), format!("{loss:?}")]
        };
        let steps = self.steps.iter().zip(1..).map(cells);
        let header = ["epoch", "stage", "loss", "monitored_loss", "held_out_score"];
        write_csv(&folder.join("steps.csv"), &["step", "epoch", "rate", "loss"], steps)
            .and_then(|()| write_csv(&folder.join("epochs.csv"), &header, self.epochs))
            .map_err(Failure::task)
    }
}

//! Compares a training, step by step, with the ledger of an earlier one.

use std::time::Instant;

use host_abi::{Numerics, Replayed};

use super::ledger::{BATCH, EPOCH_COLUMNS, LOSS, Ledger, Line, STEP_COLUMNS};
use super::state::State;
use super::{Halt, Watcher};

/// Differences in the last bit grow with every step, so only the first few losses say anything.
const STEPS_OF_DRIFT: usize = 3;

pub struct Replayer<'a> {
    recorded: &'a Ledger,
    /// Those of the replay, if they are not the recorded ones.
    other_numerics: Option<Numerics>,
    /// It ends after so many epochs, unless they are all.
    until: usize,
    deadline: Option<Instant>,
    pub steps: usize,
    drift: Vec<f64>,
}

impl<'a> Replayer<'a> {
    pub fn new(
        recorded: &'a Ledger,
        other_numerics: Option<Numerics>,
        until: usize,
        deadline: Option<Instant>,
    ) -> Self {
        Self { recorded, other_numerics, until, deadline, steps: 0, drift: Vec::new() }
    }

    fn drifted(&self, numerics: &Numerics) -> Halt {
        let by = self.drift.iter().copied().fold(0.0, f64::max);
        Halt::Replayed(Replayed::Drifted { by, numerics: Box::new(numerics.clone()) })
    }
}

impl Watcher for Replayer<'_> {
    fn after_step(&mut self, _: &State<'_>, ledger: &mut Ledger) -> Result<(), Halt> {
        ledger.read_losses()?;
        self.steps += 1;
        let (own, recorded) = latest(&ledger.steps, &self.recorded.steps);
        let place = format!("step {}, in epoch {}", own[0], own[1]);
        match &self.other_numerics {
            // No numerics reach the rows or the pixels.
            Some(numerics)
                if own[..=BATCH] == recorded[..=BATCH]
                    && (*own != recorded || !self.drift.is_empty()) =>
            {
                let [own, recorded] =
                    [own, &recorded].map(|line| line[LOSS].parse().unwrap_or(f64::MAX));
                self.drift.push((own - recorded).abs() / own.abs().max(1e-3));
                if self.drift.len() < STEPS_OF_DRIFT { Ok(()) } else { Err(self.drifted(numerics)) }
            }
            _ => compare(&place, STEP_COLUMNS, own, &recorded),
        }
    }

    fn after_epoch(&mut self, ledger: &Ledger) -> Result<(), Halt> {
        let (own, recorded) = latest(&ledger.epochs, &self.recorded.epochs);
        if let Some(numerics) =
            self.other_numerics.as_ref().filter(|_| *own != recorded || !self.drift.is_empty())
        {
            return Err(self.drifted(numerics));
        }
        compare(&format!("the end of epoch {}", own[0]), EPOCH_COLUMNS, own, &recorded)?;
        let is_done = ledger.epochs.len() >= self.until
            || self.deadline.is_some_and(|it| Instant::now() >= it);
        if is_done && ledger.epochs.len() < self.recorded.epochs.len() {
            return Err(Halt::Replayed(Replayed::Same(self.steps)));
        }
        Ok(())
    }
}

/// The last of one's own lines, and the recorded one in its place.
fn latest<'a>(own: &'a [Line], recorded: &[Line]) -> (&'a Line, Line) {
    (&own[own.len() - 1], recorded.get(own.len() - 1).cloned().unwrap_or_default())
}

fn compare(place: &str, columns: [&str; 6], own: &Line, recorded: &Line) -> Result<(), Halt> {
    match (0..own.len()).find(|&column| own[column] != recorded[column]) {
        Some(at) => {
            let (column, own, recorded) = (columns[at], &own[at], &recorded[at]);
            Err(Halt::Replayed(Replayed::Differs(format!(
                "at {place}, `{column}` is {own}, and the ledger says {recorded}"
            ))))
        }
        None => Ok(()),
    }
}

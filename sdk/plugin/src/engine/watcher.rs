//! What looks on while a network trains, and may end the training.

use host_abi::Replayed;

use super::ledger::Ledger;
use super::state::State;
use crate::Failure;

/// Why a training ends before its last epoch.
pub enum Halt {
    Failed(Failure),
    Replayed(Replayed),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// Looks on, to save the training or to compare it with an earlier one. It changes no result.
pub trait Watcher {
    fn after_step(&mut self, state: &State<'_>, ledger: &mut Ledger) -> Result<(), Halt>;

    fn after_epoch(&mut self, _ledger: &Ledger) -> Result<(), Halt> {
        Ok(())
    }
}

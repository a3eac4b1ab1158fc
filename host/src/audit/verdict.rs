//! What an audit says.

use host_abi::Digest;
use serde::Serialize;

use crate::error::Exit;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// The registry, the artifacts and the data have their recorded digests
    Files,
    /// The scores follow from the stored predictions and the data's labels
    Scores,
    /// The stored weights give the stored predictions and submission
    Predictions,
    /// Randomly chosen stretches of training give the bits in the ledger
    Replay,
    /// All training, from its start, gives the stored weights
    Retrain,
}

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Match,
    /// Other numerics gave other bits, within a stated tolerance.
    Close,
    Unchecked,
    Mismatch,
}

/// A verdict and its reason.
pub type Finding = (Verdict, String);

#[derive(Debug, Clone, Serialize)]
pub struct Check {
    /// Absent for a check of the whole registry.
    pub run: Option<Digest>,
    pub level: Level,
    pub verdict: Verdict,
    pub detail: String,
}

impl Check {
    pub fn is_mismatch(&self) -> bool {
        self.verdict == Verdict::Mismatch
    }
}

/// A fact about a run's data. It is no verdict, and changes no exit code.
#[derive(Debug, Clone, Serialize)]
pub struct Remark {
    pub run: Digest,
    pub detail: String,
}

pub fn exit(checks: &[Check]) -> Exit {
    match checks.iter().map(|check| check.verdict).max() {
        Some(Verdict::Match) => Exit::Done,
        Some(Verdict::Mismatch) => Exit::Mismatch,
        Some(Verdict::Close | Verdict::Unchecked) | None => Exit::Unproven,
    }
}

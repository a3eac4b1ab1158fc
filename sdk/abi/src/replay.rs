//! Running a stretch of a recorded training again.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Numerics, TaskRequest};

/// A finished task that [trains](crate::Task::trains).
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recorded {
    /// The task as it would run now. A replay leaves in its folder the files that it passes.
    pub task: TaskRequest,
    /// The files that it wrote, by name.
    pub files: BTreeMap<String, PathBuf>,
    /// What it was computed with.
    pub numerics: Option<Numerics>,
}

/// The epochs from the start or a kept checkpoint to the next, or to the published weights.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stretch {
    /// The epochs that lie before it.
    pub from: usize,
    /// The epochs that lie before its end.
    pub to: usize,
    /// The optimizer's steps in it.
    pub steps: usize,
}

/// How a replay compares with the ledger.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Replayed {
    /// So many steps, and the state that they end on, have the recorded bits.
    Same(usize),
    /// The first place that differs, where the numerics cannot be the cause.
    Differs(String),
    /// Other numerics gave other bits.
    Drifted {
        /// The largest relative difference of the next few losses.
        by: f64,
        /// Those of the replay.
        numerics: Box<Numerics>,
    },
}

//! What the host asks of a plugin, and what comes back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Cache, Compute, Digest, Failure, FastPaths, Illustration, Numerics, Recorded, Stretch,
    TaskRequest,
};

/// One job for a plugin. A `recipe` has its profile, presets and defaults already applied.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's text covers its fields")]
pub enum Request {
    /// Answer with the JSON Schema of the `recipe` in these requests.
    Schema,
    /// Check the recipe and answer with a [`Plan`](crate::Plan).
    Plan { recipe: Value, selection: Selection, supply: Supply },
    /// Answer with the [`Plan`](crate::Plan) that runs a finished run's networks on new images.
    PlanPrediction(PredictionRequest),
    /// Generate data in the empty `folder`: a folder for [`DATA`](crate::DATA), and one for each
    /// input, each in its publisher's layout.
    Demo { recipe: Value, folder: PathBuf },
    /// Run one task of a plan and answer with its [`Outputs`](crate::Outputs).
    Task(TaskRequest),
    /// Check each step's rows in a training's ledger, and answer with all its
    /// [`Stretch`]es in order, or with the text of what is wrong: a `Result`.
    Stretches(Recorded),
    /// Train a stretch again and answer with how it [`Replayed`](crate::Replayed). Given
    /// `seconds`, it may end at an earlier epoch.
    Replay { recorded: Recorded, stretch: Stretch, seconds: Option<f64> },
    /// Run a real kernel on the device and answer with its [`Numerics`].
    Probe(Compute),
    /// Take one training step of each member on the device and on the CPU, and answer with a list
    /// of [`Agreement`]s.
    Compare { recipe: Value, compute: Compute },
    /// Time a member and answer with its [`Speed`].
    Bench(BenchRequest),
    /// Make pictures for a report, and answer with a list of [`Strip`](crate::Strip)s.
    Illustrate(Illustration),
}

/// A finished run, for `host predict`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PredictionRequest {
    /// Its id.
    pub run: Digest,
    /// Its whole recipe.
    pub recipe: Value,
    /// The settings of the task that wrote its submission.
    pub submission: Value,
    /// Whether to write the classes' probabilities too.
    pub probabilities: bool,
}

/// What to time.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BenchRequest {
    /// The whole recipe.
    pub recipe: Value,
    /// The first by default.
    pub member: Option<String>,
    /// The member's own by default, or less if memory is short.
    pub batch: Option<usize>,
    /// The competition's folder.
    pub data: PathBuf,
    /// The file of its [`Manifest`](crate::Manifest).
    pub manifest: PathBuf,
    /// Where to keep what can be made again.
    pub cache: Cache,
    /// Where to compute.
    pub compute: Compute,
}

/// The part of a recipe to run. An empty list means all.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// Members, by name.
    pub members: Vec<String>,
    /// Folds, counted from 0.
    pub folds: Vec<u32>,
}

/// The data that a run comes with.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Supply {
    /// The folders that the user gave, by name.
    pub given: BTreeMap<String, PathBuf>,
    /// The inputs to do without.
    pub without: BTreeSet<String>,
    /// Whether the plugin's demo data stands in for all that is not given.
    pub generated: bool,
}

/// How far a training step on a device is from the same step in float32 on the CPU.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Agreement {
    /// The member's name.
    pub member: String,
    /// The precision on the device.
    pub precision: String,
    /// The norm of the outputs' difference over the norm of the CPU's.
    pub outputs: f64,
    /// The same for the gradients.
    pub gradients: f64,
}

/// A member's speed, and what follows from it for the whole recipe.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Speed {
    /// The member's name.
    pub member: String,
    /// The batch size that was timed.
    pub batch: usize,
    /// Images/s of training augmentation on one core, once the images are decoded.
    pub load: f64,
    /// Images/s on one core on the first pass, from the files.
    pub first_load: f64,
    /// Images/s in training.
    pub train: f64,
    /// Images/s in prediction.
    pub predict: f64,
    /// The training and test rows of the data.
    pub rows: (usize, usize),
    /// The whole recipe's estimated seconds for each training row and each test row.
    pub seconds_per_row: (f64, f64),
    /// The numerics of the timing.
    pub numerics: Numerics,
    /// Its fast paths.
    #[serde(default)]
    pub fast_paths: FastPaths,
}

/// What a plugin says while it serves a request.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A line for the host's log.
    Log(Level, String),
    /// How far the work has come.
    Progress(Progress),
    /// The answer, which is the last event.
    Answer(Result<Value, Failure>),
}

/// How much a logged line matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Shown with `--verbose`.
    Debug,
    /// Always shown.
    Info,
    /// Needs the user's attention.
    Warning,
}

/// Progress through a task.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Progress {
    /// Images so far.
    pub done: u64,
    /// Images in all.
    pub total: u64,
    /// Such as the epoch.
    pub note: String,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Source;

    #[test]
    fn only_a_later_kind_of_request_makes_a_plugin_too_old() {
        let refusal = |json| Failure::from(serde_json::from_str::<Request>(json).unwrap_err());
        assert!(refusal(r#"{ "later": {} }"#).is_of_an_unknown_request());
        assert!(!refusal(r#"{ "stretches": {} }"#).is_of_an_unknown_request());
        let other = serde_json::from_str::<Source>(r#""later""#).unwrap_err();
        assert!(!Failure::from(other).is_of_an_unknown_request());
    }
}

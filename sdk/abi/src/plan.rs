//! The static graph of named tasks that a plugin makes of a recipe.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The name of the competition's own folder among a run's folders.
pub const DATA: &str = "data";

/// Everything that a run does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The members that take part.
    pub members: Vec<String>,
    /// The external inputs that its tasks read: what each is, by name.
    pub inputs: BTreeMap<String, String>,
    /// Each task comes after those whose files it reads.
    pub tasks: Vec<Task>,
    /// Short trials on the CPU, before any task, so that no member's fault waits for its turn. They
    /// read only what the tasks do and no task writes. They write nothing, and are in no record.
    #[serde(default)]
    pub rehearsals: Vec<Task>,
    /// The files that the host itself reads or hands over.
    pub products: Products,
    /// The data's file that shows a submission's layout, where the data has one.
    #[serde(default = "usual_sample")]
    pub sample_submission: String,
}

fn usual_sample() -> String {
    crate::names::SAMPLE_SUBMISSION.to_owned()
}

impl Plan {
    /// The inputs of all tasks.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.tasks.iter().flat_map(|task| task.inputs.values())
    }
}

/// One unit of work, run in a process of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// Such as `train/b4/fold-0`. Random draws depend on it.
    pub name: String,
    /// The task's own slice of the recipe. Only the plugin reads it.
    pub settings: Value,
    /// All else that can change the output, under names of the plugin's choosing.
    pub inputs: BTreeMap<String, Source>,
    /// Whether it computes with libtorch, so that the numerics belong to its key.
    pub computes: bool,
    /// Whether it is a training, which can be stopped, resumed and replayed.
    pub trains: bool,
}

/// Where an input comes from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// A file that an earlier task wrote.
    Artifact(Artifact),
    /// The [`Manifest`](crate::Manifest) of [`DATA`] or of a named input.
    Folder(String),
    /// Pretrained weights.
    Weights {
        /// A name on the Hugging Face hub, or a path that ends in `.safetensors`.
        name: String,
        /// The dotted path of the recipe's key that names them.
        key: String,
    },
    /// A file of an earlier run.
    Borrowed {
        /// Which file.
        loan: Loan,
        /// The dotted path of the recipe's key that asks for it.
        key: String,
    },
    /// LightGBM's shared library.
    LightGbm,
}

/// A file of an earlier run, as a plan asks for it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loan {
    /// The run, named as on the command line.
    pub from: String,
    /// The file among the run's.
    pub artifact: Artifact,
}

/// A file written by a task.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Artifact {
    /// The task's name.
    pub task: String,
    /// The file's name.
    pub file: String,
}

impl fmt::Display for Artifact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.task, self.file)
    }
}

/// The files of a run whose format the host knows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Products {
    /// The fold of each training row. A prediction has none.
    pub folds: Option<Artifact>,
    /// The competition's training rows, its test rows, and each input's.
    pub sets: Vec<SetFiles>,
    /// What each network trains on.
    pub rows: Vec<TrainingRows>,
    /// A [`Report`](crate::Report). The tables that it names come from the same task.
    pub report: Artifact,
    /// The competition's submission file.
    pub submission: Artifact,
    /// Each test row's probabilities, if a prediction was asked for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probabilities: Option<Artifact>,
}

/// What is known of a set of images.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetFiles {
    /// `train`, `test` or an input's name.
    pub name: String,
    /// Each image's [`Fingerprint`](host_tables::Fingerprint).
    pub fingerprints: Artifact,
    /// Its [`Assignment`](host_tables::Assignment), if it has held-out rows.
    pub folds: Option<Artifact>,
}

/// A CSV with the `set` and the `id` of each row that a network trains on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrainingRows {
    /// The file.
    pub file: Artifact,
    /// The fold that the network is scored on. Without one, it serves all folds.
    pub fold: Option<u32>,
}

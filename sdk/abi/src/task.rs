//! What a task is given to run with, and what it answers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Compute, Digest, FastPaths, Numerics};

/// Room for what can be made again. Its state and its size change no result.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cache {
    /// Shared by all tasks and plugins.
    pub folder: PathBuf,
    /// The plugin's own digest, for what only the same code may read back.
    pub plugin: Digest,
    /// The most bytes of images that a task may keep in memory.
    pub memory: u64,
    /// The most bytes of shrunken images in the folder.
    pub disk: u64,
}

/// A [`Task`](crate::Task) whose inputs exist.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TaskRequest {
    /// The task's name.
    pub name: String,
    /// The task's settings.
    pub settings: Value,
    /// The file behind each input.
    pub inputs: BTreeMap<String, PathBuf>,
    /// Where the run's folders are. They are not in the key: a task checks what it reads from them
    /// against digests that are.
    pub folders: BTreeMap<String, PathBuf>,
    /// The folder for the task's files. It is empty, unless a training was cut off there.
    pub output: PathBuf,
    /// For a training, a folder for what it needs to go on after it is cut off.
    pub state: Option<PathBuf>,
    /// How often it saves that. By default, so that it costs about 1% of the time.
    pub checkpoint_seconds: Option<f64>,
    /// Where it writes events for TensorBoard, if it is to write any.
    #[serde(default)]
    pub events: Option<PathBuf>,
    /// Where to keep what can be made again.
    pub cache: Cache,
    /// Where to compute.
    pub compute: Compute,
}

/// What a finished task left in its folder.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Outputs {
    /// The files that the result digest covers: weights, predictions, fitted parameters and the
    /// submission. Any other file in the folder is kept too.
    pub results: Vec<String>,
    /// The actual numerics, if it computed.
    pub numerics: Option<Numerics>,
    /// How it computed.
    #[serde(default)]
    pub fast_paths: FastPaths,
}

//! The name of every task and of the files that pass between them.
//!
//! A task finds each input under its artifact's own name, so the plan and the tasks cannot disagree.

use std::fmt;

use host_abi::Artifact;
use host_abi::names::{HELD_OUT, Network};
pub use host_abi::names::{TEST, TRAIN};
use serde::{Deserialize, Serialize};

/// The inputs that no task makes.
pub const PRETRAINED: &str = "pretrained";
pub const LIGHTGBM: &str = "lightgbm";
/// The network of an earlier run that a training starts from.
pub const INHERITED: &str = "inherited";
/// An earlier run's test rows, which show how ids are spelled.
pub const EXAMPLE: &str = "example";

/// [`PRETRAINED`], in a task of several members.
pub fn original(member: &str) -> String {
    format!("{PRETRAINED}/{member}")
}

/// The rows that a fold's networks predict.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The rows of this set that the fold holds out.
    HeldOut(String),
    /// All rows of this set.
    All(String),
    /// The competition's other rows, in this pass over them.
    Training(usize),
}

impl Subject {
    pub fn set(&self) -> &str {
        match self {
            Self::HeldOut(set) | Self::All(set) => set,
            Self::Training(_) => TRAIN,
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HeldOut(set) => out.write_str(&of_set(HELD_OUT, set)),
            Self::All(set) => out.write_str(set),
            Self::Training(pass) => write!(out, "training-{pass}"),
        }
    }
}

fn artifact(task: impl Into<String>, file: impl Into<String>) -> Artifact {
    Artifact { task: task.into(), file: file.into() }
}

/// The competition's own sets need no name.
fn of_set(task: &str, set: &str) -> String {
    if [TRAIN, TEST].contains(&set) { task.to_owned() } else { format!("{task}/{set}") }
}

pub fn set(name: &str) -> Artifact {
    artifact(of_set("index", name), format!("{name}.json"))
}

pub fn fingerprints(set: &str) -> Artifact {
    artifact(of_set("index", set), format!("{set}-fingerprints.csv"))
}

pub fn folds(set: &str) -> Artifact {
    artifact(of_set("folds", set), "folds.csv")
}

pub fn duplicates() -> Artifact {
    artifact("duplicates", "duplicates.csv")
}

pub fn suspects() -> Artifact {
    artifact("suspects", "suspects.csv")
}

pub fn pseudo_labels(input: &str, fold: u32) -> Artifact {
    artifact(format!("pseudo-labels/{input}/fold-{fold}"), "labels.csv")
}

pub fn rows(member: &str, fold: Option<u32>) -> Artifact {
    artifact(format!("rows/{}", Network { member, fold }), "rows.csv")
}

pub fn weights(member: &str, fold: Option<u32>, file: &str) -> Artifact {
    artifact(Network { member, fold }.training(), file)
}

pub fn predictions(member: &str, fold: u32, subject: &Subject) -> Artifact {
    artifact(Network { member, fold: Some(fold) }.prediction(subject), "outputs.safetensors")
}

/// The file of a network's predictions, in a task of several.
pub fn outputs_of(member: &str, fold: u32) -> String {
    format!("{member}.fold-{fold}.safetensors")
}

pub fn fitted() -> Artifact {
    artifact("ensemble", "fitted.json")
}

pub fn report() -> Artifact {
    artifact("ensemble", "report.json")
}

/// A prediction's report, which has no scores.
pub fn layout() -> Artifact {
    artifact("index", "report.json")
}

pub fn probabilities() -> Artifact {
    artifact("probabilities", "probabilities.csv")
}

pub fn submission() -> Artifact {
    artifact("submission", "submission.csv")
}

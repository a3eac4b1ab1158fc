//! Tests of the public interface.
#![allow(clippy::unwrap_used)]

mod cross_fit;
mod gain;
mod methods;
mod stack;
mod thresholds;

use std::path::PathBuf;

use host_blend::{LightGbm, Method, Opinions};
use host_random::Seed;
use host_tables::{Decision, Matrix};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Predictions, and Python's blends of them.
#[derive(Deserialize)]
struct Case {
    classes: usize,
    truth: Vec<u32>,
    members: Vec<Vec<f32>>,
    extra: Vec<f32>,
    folds: Vec<u32>,
    mean: Vec<f32>,
    vote: Vec<u32>,
    trimmed: Vec<f32>,
    weights: Vec<f64>,
    weighted: Vec<f32>,
    rounds: u32,
    stack_of_ranks: Vec<f32>,
    stack_of_probabilities: Vec<f32>,
}

impl Case {
    fn all() -> Vec<Self> {
        reference("blends.json")
    }

    fn opinions(&self) -> Opinions {
        let member = |values: &Vec<f32>| Matrix::new(self.classes, values.clone());
        Opinions {
            members: self.members.iter().map(member).collect(),
            extra: vec![self.extra.clone()],
        }
    }
}

fn reference<T: DeserializeOwned>(file: &str) -> T {
    let folder = host_testing::reference("sdk/blend/tests/reference/python_values.py");
    serde_json::from_slice(&std::fs::read(folder.join(file)).unwrap()).unwrap()
}

fn lightgbm() -> LightGbm {
    LightGbm::open(&reference::<PathBuf>("library.json")).unwrap()
}

fn method(settings: serde_json::Value) -> Method {
    serde_json::from_value(settings).unwrap()
}

/// Members that know nothing.
fn guesses(members: u64, rows: usize, classes: usize) -> Opinions {
    let member = |index| {
        let mut draws = Seed::new(index).draws();
        let logits = (0..rows * classes).map(|_| draws.normal() as f32);
        Matrix::new(classes, logits.collect()).softmax()
    };
    Opinions::new((0..members).map(member).collect())
}

#[track_caller]
fn assert_scores(found: &Decision, expected: &[f32], tolerance: f32) {
    let found = found.scores.as_ref().unwrap().values();
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= tolerance, "{found} {expected}");
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, impl ToString>, part: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(part), "`{part}` is not in: {message}");
}

//! Metrics of the scores behind the classes.
//!
//! Scores have one column per class. With two classes, a single column is that of class 1.

use std::borrow::Borrow;

use super::{mean, ratio};
use crate::Matrix;

pub(super) fn roc_auc(classes: usize, truth: &[u32], scores: &Matrix) -> Option<f64> {
    if !fits(classes, truth, scores) {
        return None;
    }
    mean_area(rankings(classes, truth, scores), |_| 1)
}

pub(super) fn log_loss(classes: usize, truth: &[u32], scores: &Matrix) -> Option<f64> {
    let is_probability = |score: &f32| (0.0..=1.0).contains(score);
    if !fits(classes, truth, scores) || !scores.values().iter().all(is_probability) {
        return None;
    }
    mean(losses(truth, scores))
}

/// Each row's log loss.
pub(super) fn losses(truth: &[u32], scores: &Matrix) -> impl Iterator<Item = f64> {
    let floor = f64::from(f32::EPSILON);
    scores.iter_rows().zip(truth).map(move |(row, &actual)| {
        let probability = match (row, actual) {
            (&[positive], 0) => 1.0 - f64::from(positive),
            (&[positive], _) => f64::from(positive),
            _ => f64::from(row[actual as usize]),
        };
        -libm::log(probability.clamp(floor, 1.0 - floor))
    })
}

fn fits(classes: usize, truth: &[u32], scores: &Matrix) -> bool {
    scores.rows() == truth.len()
        && (scores.columns() == classes || (classes, scores.columns()) == (2, 1))
        && scores.values().iter().all(|score| score.is_finite())
}

/// The rows in ascending order of their scores for one class.
pub(super) struct Ranking(Vec<Ranked>);

struct Ranked {
    score: f32,
    row: u32,
    is_positive: bool,
}

/// Each class against the rest. Of two classes, only class 1.
pub(super) fn rankings(
    classes: usize,
    truth: &[u32],
    scores: &Matrix,
) -> impl Iterator<Item = Ranking> {
    (usize::from(classes == 2)..classes).map(|class| {
        let column = class.min(scores.columns() - 1);
        let ranked = |row: usize| Ranked {
            score: scores.row(row)[column],
            row: row as u32,
            is_positive: truth[row] as usize == class,
        };
        let mut rows: Vec<_> = (0..truth.len()).map(ranked).collect();
        rows.sort_unstable_by(|a, b| a.score.total_cmp(&b.score));
        Ranking(rows)
    })
}

/// The mean of the areas that are defined, where each row counts so many `times`.
pub(super) fn mean_area(
    rankings: impl IntoIterator<Item: Borrow<Ranking>>,
    times: impl Fn(usize) -> u32,
) -> Option<f64> {
    mean(rankings.into_iter().filter_map(|ranking| area(ranking.borrow(), &times)))
}

/// The share of (positive, negative) pairs that are ranked rightly, a tie counting half.
fn area(Ranking(rows): &Ranking, times: impl Fn(usize) -> u32) -> Option<f64> {
    let (mut positives, mut negatives, mut half_pairs) = (0, 0, 0);
    for tied in rows.chunk_by(|a, b| a.score == b.score) {
        let (mut tied_positives, mut tied_negatives) = (0, 0);
        for &Ranked { row, is_positive, .. } in tied {
            let times = u64::from(times(row as usize));
            tied_positives += times * u64::from(is_positive);
            tied_negatives += times * u64::from(!is_positive);
        }
        half_pairs += tied_positives * (2 * negatives + tied_negatives);
        positives += tied_positives;
        negatives += tied_negatives;
    }
    ratio(half_pairs as f64, (2 * positives * negatives) as f64)
}

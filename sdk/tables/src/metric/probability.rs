//! Metrics of the scores behind the classes.
//!
//! Scores have one column per class. With two classes, a single column is that of class 1.

use super::{mean, ratio};
use crate::Matrix;

pub(super) fn roc_auc(classes: usize, truth: &[u32], scores: &Matrix) -> Option<f64> {
    if !fits(classes, truth, scores) {
        return None;
    }
    let against_rest = |class: usize, column: usize| {
        let rows = scores.iter_rows().zip(truth);
        let rows = rows.map(|(row, &actual)| (row[column], actual as usize == class));
        area(rows.collect())
    };
    if classes == 2 {
        return against_rest(1, scores.columns() - 1);
    }
    mean((0..classes).filter_map(|class| against_rest(class, class)))
}

pub(super) fn log_loss(classes: usize, truth: &[u32], scores: &Matrix) -> Option<f64> {
    let is_probability = |score: &f32| (0.0..=1.0).contains(score);
    if !fits(classes, truth, scores) || !scores.values().iter().all(is_probability) {
        return None;
    }
    let floor = f64::from(f32::EPSILON);
    mean(scores.iter_rows().zip(truth).map(|(row, &actual)| {
        let probability = match (row, actual) {
            (&[positive], 0) => 1.0 - f64::from(positive),
            (&[positive], _) => f64::from(positive),
            _ => f64::from(row[actual as usize]),
        };
        -libm::log(probability.clamp(floor, 1.0 - floor))
    }))
}

fn fits(classes: usize, truth: &[u32], scores: &Matrix) -> bool {
    scores.rows() == truth.len()
        && (scores.columns() == classes || (classes, scores.columns()) == (2, 1))
        && scores.values().iter().all(|score| score.is_finite())
}

/// The share of (positive, negative) pairs that are ranked rightly, a tie counting half.
fn area(mut rows: Vec<(f32, bool)>) -> Option<f64> {
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut positives, mut negatives, mut half_pairs) = (0, 0, 0);
    for tied in rows.chunk_by(|a, b| a.0 == b.0) {
        let tied_positives = tied.iter().filter(|row| row.1).count();
        let tied_negatives = tied.len() - tied_positives;
        half_pairs += tied_positives * (2 * negatives + tied_negatives);
        positives += tied_positives;
        negatives += tied_negatives;
    }
    ratio(half_pairs as f64, (2 * positives * negatives) as f64)
}

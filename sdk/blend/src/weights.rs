//! The weighted mean with the lowest log loss.
//!
//! The loss is convex in the weights. Each step moves weight from the member that helps least to
//! the one that helps most, as far as that pays. Unlike EM's updates, this stays fast when the
//! members are much alike, and it can bring a weight to exactly zero.

use host_tables::Matrix;

use crate::error::require;
use crate::{Opinions, Result};

/// The difference in slope at which the search ends. It bounds the loss's distance from its least.
const TOLERANCE: f64 = 1e-6;
const MAX_STEPS: usize = 5_000;
const HALVINGS: usize = 32;

/// One weight per member, at least 0 and summing to 1.
pub(crate) fn fit(members: &[Matrix], truth: &[u32]) -> Vec<f64> {
    let likelihoods: Vec<_> = members.iter().map(|m| likelihood(m, truth)).collect();
    let mut weights = vec![1.0 / members.len() as f64; members.len()];
    for _ in 0..MAX_STEPS {
        let mixture = weighted_sum(&weights, &likelihoods);
        let slope = |member: &Vec<f64>| {
            let ratios = member.iter().zip(&mixture).map(|(own, mixed)| own / mixed);
            ratios.sum::<f64>() / truth.len() as f64
        };
        let slopes: Vec<f64> = likelihoods.iter().map(slope).collect();
        let by_slope = |a: &usize, b: &usize| slopes[*a].total_cmp(&slopes[*b]);
        let weighted = (0..members.len()).filter(|&member| weights[member] > 0.0);
        let pair = (weighted.min_by(by_slope)).zip((0..members.len()).max_by(by_slope));
        let Some((from, to)) = pair.filter(|&(from, to)| slopes[to] - slopes[from] > TOLERANCE)
        else {
            break;
        };
        let pairs = likelihoods[to].iter().zip(&likelihoods[from]);
        let direction: Vec<f64> = pairs.map(|(to, from)| to - from).collect();
        let moved = best_step(&mixture, &direction, weights[from]);
        weights[from] -= moved;
        weights[to] += moved;
    }
    weights
}

pub(crate) fn apply(weights: &[f64], opinions: &Opinions) -> Result<Matrix> {
    let (fitted, given) = (weights.len(), opinions.members.len());
    require!(
        fitted == given,
        "the weights were fitted for {fitted} members, and there are {given}"
    );
    let members: Vec<&[f32]> = opinions.members.iter().map(Matrix::values).collect();
    let values = weighted_sum(weights, &members).into_iter();
    let values = values.map(|value| value as f32).collect();
    Ok(Matrix::new(opinions.classes(), values))
}

/// Each row's probability of its true class, with the floor that the log loss metric has.
fn likelihood(member: &Matrix, truth: &[u32]) -> Vec<f64> {
    let floored = |(row, &label): (&[f32], &u32)| row[label as usize].max(f32::EPSILON).into();
    member.iter_rows().zip(truth).map(floored).collect()
}

fn weighted_sum<T: Copy + Into<f64>>(weights: &[f64], members: &[impl AsRef<[T]>]) -> Vec<f64> {
    let mut sums = vec![0.0; members[0].as_ref().len()];
    for (weight, member) in weights.iter().zip(members) {
        for (sum, &value) in sums.iter_mut().zip(member.as_ref()) {
            *sum += weight * value.into();
        }
    }
    sums
}

/// How far, up to `limit`, the likelihood keeps rising along `direction`.
fn best_step(mixture: &[f64], direction: &[f64], limit: f64) -> f64 {
    let rises = |step: f64| {
        let rows = mixture.iter().zip(direction);
        let slopes = rows.map(|(mixed, change)| change / (mixed + step * change));
        slopes.sum::<f64>() > 0.0
    };
    if rises(limit) {
        return limit;
    }
    let (mut low, mut high) = (0.0_f64, limit);
    for _ in 0..HALVINGS {
        let middle = low.midpoint(high);
        if rises(middle) {
            low = middle;
        } else {
            high = middle;
        }
    }
    low.midpoint(high)
}

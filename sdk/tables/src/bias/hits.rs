//! Counts each class's right predictions under many biases at once.
//!
//! A row is right when neither rival's bias exceeds the true class's by that rival's margin. A
//! class's rows are sorted by their smaller margin, so those that are wrong under every bias in a
//! batch come first and those that are right under all come last. Only the rest are evaluated.

use rayon::prelude::*;

use super::lanes::{Contest, count_wins};
use super::shortlist::{Candidate, Shortlist};
use crate::Matrix;

/// The published 100 children, rounded up to whole vectors of 16.
const LANES: usize = 112;

/// For each class, its rows that have it on their shortlist. The others are never right.
pub(super) struct Hits(Vec<Vec<Contest>>);

impl Hits {
    pub fn new(classes: usize, shortlists: &[Shortlist], truth: &[u32]) -> Self {
        let mut contests = vec![Vec::new(); classes];
        for (&[a, b, c], &actual) in shortlists.iter().zip(truth) {
            let mut roles = [(a, [b, c]), (b, [a, c]), (c, [a, b])].into_iter();
            if let Some((own, rivals)) = roles.find(|(own, _)| own.class == actual) {
                contests[actual as usize].push(contest(own, rivals));
            }
        }
        contests.par_iter_mut().for_each(|rows| {
            rows.sort_unstable_by(|a, b| a.smaller_margin().total_cmp(&b.smaller_margin()));
        });
        Self(contests)
    }

    /// For each bias, the sum over classes of the class's weight times its right predictions.
    pub fn weighted(&self, biases: &Matrix, weights: &[f64]) -> Vec<f64> {
        let biases: Vec<&[f32]> = biases.iter_rows().collect();
        if biases.len() == 1 {
            return self.weighted_batch::<1>(&biases, weights);
        }
        let batches = biases.chunks(LANES);
        batches
            .flat_map(|batch| self.weighted_batch::<LANES>(batch, weights))
            .collect()
    }

    fn weighted_batch<const N: usize>(&self, biases: &[&[f32]], weights: &[f64]) -> Vec<f64> {
        // Spare lanes repeat a bias, which leaves the bounds as they are.
        let lanes =
            |class: usize| std::array::from_fn(|lane| biases[lane.min(biases.len() - 1)][class]);
        let by_class: Vec<[f32; N]> = (0..self.0.len()).map(lanes).collect();
        let extreme = |pick: fn(f32, f32) -> f32| {
            let merge = |a: [f32; N], b: &[f32; N]| std::array::from_fn(|i| pick(a[i], b[i]));
            by_class.iter().fold(by_class[0], merge)
        };
        let (lowest, highest) = (extreme(f32::min), extreme(f32::max));

        let count = |(rows, own): (&Vec<Contest>, &[f32; N])| {
            // Rounding keeps order, so these bound every difference that `count_wins` computes.
            let least = (0..N).map(|i| lowest[i] - own[i]).fold(0.0, f32::min);
            let most = (0..N).map(|i| highest[i] - own[i]).fold(0.0, f32::max);
            let lost = rows.partition_point(|row| row.smaller_margin() <= least);
            let rows = &rows[lost..];
            let (open, won) =
                rows.split_at(rows.partition_point(|row| row.smaller_margin() <= most));
            count_wins(open, own, &by_class).map(|wins| wins + won.len() as u32)
        };
        let hits: Vec<[u32; N]> = self.0.par_iter().zip(&by_class).map(count).collect();

        let mut sums = vec![0.0; biases.len()];
        for (hits, weight) in hits.iter().zip(weights) {
            for (sum, &hits) in sums.iter_mut().zip(hits) {
                *sum += weight * f64::from(hits);
            }
        }
        sums
    }
}

fn contest(own: Candidate, rivals: [Candidate; 2]) -> Contest {
    // The lower class wins a tie, so its margin takes in the tie itself.
    let margin = |rival: Candidate| {
        let gap = own.logit - rival.logit;
        if own.class < rival.class {
            gap.next_up()
        } else {
            gap
        }
    };
    Contest {
        rivals: rivals.map(|rival| rival.class),
        margins: rivals.map(margin),
    }
}

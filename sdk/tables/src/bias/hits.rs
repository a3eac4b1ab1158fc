//! Counts each class's right predictions under many biases at once.
//!
//! A row is right when neither rival's bias exceeds the true class's by that rival's margin. A
//! class's rows are sorted by their smaller margin, so those that are wrong under every bias in a
//! batch come first and those that are right under all come last. Only the rest are evaluated.

use rayon::prelude::*;

use super::lanes::{Batch, Contest};
use super::shortlist::{Candidate, Shortlist};
use crate::Matrix;

/// The published 100 children, rounded up to whole vectors of 16.
const LANES: usize = 112;
/// Classes differ widely in size, so jobs must be short for threads to share them evenly.
const CLASSES_PER_JOB: usize = 4;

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
            rows.sort_unstable_by(|a, b| a.margins[0].total_cmp(&b.margins[0]));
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
        batches.flat_map(|batch| self.weighted_batch::<LANES>(batch, weights)).collect()
    }

    fn weighted_batch<const N: usize>(&self, biases: &[&[f32]], weights: &[f64]) -> Vec<f64> {
        let batch = Batch::<N>::new(biases);
        let classes = self.0.par_iter().enumerate().with_max_len(CLASSES_PER_JOB);
        let hits: Vec<[u32; N]> = classes.map(|(class, rows)| batch.wins(class, rows)).collect();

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
        if own.class < rival.class { gap.next_up() } else { gap }
    };
    Contest { rivals: rivals.map(|rival| rival.class), margins: rivals.map(margin) }
}

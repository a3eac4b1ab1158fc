//! Holds out a share of the rows, but never the last training row of any target's class.

use host_random::Draws;

use super::strata::{Strata, partition};

/// The rows to hold out, with the same share of each class of the first target.
pub(super) fn stratified(labels: &[Vec<u32>], share: f64, draws: &mut Draws) -> Vec<usize> {
    let mut classes = partition(&labels[0]);
    draws.shuffle(&mut classes);
    // Whole quotas first. The rows that rounding leaves over go to the largest remainders.
    let quota = |rows: &[usize]| share * rows.len() as f64;
    classes.sort_by(|a, b| quota(b).fract().total_cmp(&quota(a).fract()));

    let mut holdout = Holdout::new(labels, share);
    for rows in &mut classes {
        draws.shuffle(rows);
        let whole = quota(rows) as usize;
        holdout.take_from(rows, whole);
    }
    for rows in &mut classes {
        if holdout.rows.len() < holdout.goal {
            holdout.take_from(rows, 1);
        }
    }
    holdout.rows
}

/// The rows to hold out: each group, in turn, that brings their number nearer to the share.
pub(super) fn groups(labels: &[Vec<u32>], groups: &[Vec<usize>], share: f64) -> Vec<usize> {
    let mut holdout = Holdout::new(labels, share);
    for rows in groups {
        if 2 * holdout.rows.len() + rows.len() < 2 * holdout.goal {
            holdout.take(rows);
        }
    }
    holdout.rows
}

struct Holdout {
    strata: Strata,
    /// The rows that each stratum still has in training.
    training: Vec<usize>,
    rows: Vec<usize>,
    goal: usize,
}

impl Holdout {
    fn new(labels: &[Vec<u32>], share: f64) -> Self {
        let strata = Strata::new(labels);
        Self {
            training: strata.sizes.clone(),
            strata,
            rows: Vec::new(),
            goal: (share * labels[0].len() as f64).round() as usize,
        }
    }

    /// Holds out all the rows, unless training would lose a class.
    fn take(&mut self, rows: &[usize]) {
        let content = self.strata.count(rows);
        if content.iter().all(|&(stratum, rows)| rows < self.training[stratum]) {
            for (stratum, rows) in content {
                self.training[stratum] -= rows;
            }
            self.rows.extend(rows);
        }
    }

    /// Uses up candidates until `count` of them are held out or none is left.
    fn take_from(&mut self, candidates: &mut Vec<usize>, count: usize) {
        let goal = self.rows.len() + count;
        while self.rows.len() < goal
            && let Some(row) = candidates.pop()
        {
            self.take(&[row]);
        }
    }
}

//! The whole confusion table under a bias, for metrics that need more than its diagonal.

use super::shortlist::Shortlist;
use crate::metric::Tally;

/// How many rows of each class are predicted as each class.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Confusion {
    classes: usize,
    counts: Vec<u32>,
}

impl Confusion {
    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The number of rows of the class `actual` that are predicted as `predicted`.
    pub fn count(&self, actual: usize, predicted: usize) -> u32 {
        self.row(actual)[predicted]
    }

    /// The counts of one actual class, by predicted class.
    pub fn row(&self, actual: usize) -> &[u32] {
        &self.counts[actual * self.classes..][..self.classes]
    }

    pub(super) fn tally(&self) -> Tally {
        let mut tally = Tally::new(self.classes);
        for actual in 0..self.classes {
            for (predicted, &rows) in self.row(actual).iter().enumerate() {
                if rows > 0 {
                    tally.add(actual, predicted, rows.into());
                }
            }
        }
        tally
    }

    fn cell(&mut self, actual: u32, predicted: u32) -> &mut u32 {
        &mut self.counts[actual as usize * self.classes + predicted as usize]
    }
}

/// Gets a bias's table from the unbiased one, by moving the rows whose leader it unseats.
pub(super) struct Confusions {
    unbiased: Confusion,
    /// For each class, the rows that it leads and their true classes, the narrowest lead first.
    led_by: Vec<Vec<(Shortlist, u32)>>,
}

impl Confusions {
    pub fn new(classes: usize, shortlists: &[Shortlist], truth: &[u32]) -> Self {
        let counts = vec![0; classes * classes];
        let mut unbiased = Confusion { classes, counts };
        let mut led_by = vec![Vec::new(); classes];
        for (&shortlist, &actual) in shortlists.iter().zip(truth) {
            *unbiased.cell(actual, shortlist[0].class) += 1;
            led_by[shortlist[0].class as usize].push((shortlist, actual));
        }
        for rows in &mut led_by {
            rows.sort_unstable_by(|a, b| lead(&a.0).total_cmp(&lead(&b.0)));
        }
        Self { unbiased, led_by }
    }

    pub fn under(&self, bias: &[f32]) -> Confusion {
        let highest = bias.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let mut confusion = self.unbiased.clone();
        for (rows, own) in self.led_by.iter().zip(bias) {
            let open = rows.partition_point(|row| lead(&row.0) <= highest - own);
            for (shortlist, actual) in &rows[..open] {
                let (leader, winner) = (shortlist[0].class, winner(shortlist, bias));
                if winner != leader {
                    *confusion.cell(*actual, leader) -= 1;
                    *confusion.cell(*actual, winner) += 1;
                }
            }
        }
        confusion
    }
}

fn lead(shortlist: &Shortlist) -> f32 {
    shortlist[0].logit - shortlist[1].logit
}

fn winner(shortlist: &Shortlist, bias: &[f32]) -> u32 {
    let [first, others @ ..] = shortlist.map(|c| (c.logit + bias[c.class as usize], c.class));
    let better = |best: (f32, u32), next: (f32, u32)| {
        let wins = next.0 > best.0 || (next.0 == best.0 && next.1 < best.1);
        if wins { next } else { best }
    };
    others.into_iter().fold(first, better).1
}

//! The classes that a bias may choose among: a row's three highest logits.

use rayon::prelude::*;

use crate::Matrix;

/// A class and its unbiased logit.
#[derive(Debug, Clone, Copy)]
pub(super) struct Candidate {
    pub class: u32,
    pub logit: f32,
}

/// Highest first, the lower class first on a tie. With fewer than three classes, the spare places
/// have a logit of minus infinity.
pub(super) type Shortlist = [Candidate; 3];

pub(super) fn shortlists(logits: &Matrix) -> Vec<Shortlist> {
    let rows = logits.values().par_chunks_exact(logits.columns());
    rows.map(shortlist).collect()
}

fn shortlist(logits: &[f32]) -> Shortlist {
    let mut best = [Candidate { class: 0, logit: f32::NEG_INFINITY }; 3];
    let floor = third_highest_floor(logits);
    for (&logit, class) in logits.iter().zip(0..) {
        if logit >= floor && logit > best[2].logit {
            let next = Candidate { class, logit };
            best = if logit > best[0].logit {
                [next, best[0], best[1]]
            } else if logit > best[1].logit {
                [best[0], next, best[1]]
            } else {
                [best[0], best[1], next]
            };
        }
    }
    best
}

/// A value that three logits reach, found without branches. It spares most of the insertions.
fn third_highest_floor(logits: &[f32]) -> f32 {
    let mut peaks = [f32::NEG_INFINITY; 8];
    for chunk in logits.as_chunks::<8>().0 {
        for (peak, &logit) in peaks.iter_mut().zip(chunk) {
            *peak = if logit > *peak { logit } else { *peak };
        }
    }
    let insert = |[a, b, c]: [f32; 3], x: f32| [a.max(x), b.max(a.min(x)), c.max(b.min(x))];
    peaks.into_iter().fold([f32::NEG_INFINITY; 3], insert)[2]
}

//! Two sets of predictions, made ready to be scored on many samples of their rows.

use hashbrown::HashMap;

use super::probability::{self, Ranking};
use super::{Metric, Tally, ratio};
use crate::Decision;

/// Gives the bits that [`Metric::of`] gives on a copy of the sampled rows, without the copy.
pub struct Comparison {
    metric: Metric,
    classes: usize,
    rows: usize,
    ready: Ready,
}

enum Ready {
    /// Each distinct triple of the true class and the two predicted ones, and which one each row is.
    Kinds {
        kinds: Vec<[u32; 3]>,
        of_row: Places,
    },
    Losses(Vec<[f64; 2]>),
    Rankings([Vec<Ranking>; 2]),
}

/// They are read at random, so it matters how many of them fit in the processor's cache.
enum Places {
    Narrow(Vec<u16>),
    Wide(Vec<u32>),
}

impl Comparison {
    /// `None` where the metric is undefined for either side.
    pub fn new(
        metric: Metric,
        classes: usize,
        truth: &[u32],
        sides: [&Decision; 2],
    ) -> Option<Self> {
        sides.iter().try_for_each(|side| metric.of(classes, truth, side).map(drop))?;
        let scores = || Some([sides[0].scores.as_ref()?, sides[1].scores.as_ref()?]);
        let ready = match metric {
            Metric::RocAuc {} => Ready::Rankings(
                scores()?.map(|side| probability::rankings(classes, truth, side).collect()),
            ),
            Metric::LogLoss {} => {
                let [first, second] = scores()?.map(|side| probability::losses(truth, side));
                Ready::Losses(first.zip(second).map(Into::into).collect())
            }
            _ => kinds(truth, sides),
        };
        Some(Self { metric, classes, rows: truth.len(), ready })
    }

    /// Both sides' values on some rows, which may repeat. `None` where either is undefined.
    pub fn on(&self, rows: impl ExactSizeIterator<Item = usize>) -> Option<[f64; 2]> {
        if rows.len() == 0 {
            return None;
        }
        let [first, second] = match &self.ready {
            Ready::Kinds { kinds, of_row } => {
                let counts = match of_row {
                    Places::Narrow(kind) => count(kinds.len(), rows.map(|row| kind[row].into())),
                    Places::Wide(kind) => count(kinds.len(), rows.map(|row| kind[row] as usize)),
                };
                [1, 2].map(|side| {
                    let mut tally = Tally::new(self.classes);
                    for (kind, &rows) in kinds.iter().zip(&counts) {
                        tally.add(kind[0] as usize, kind[side] as usize, rows.into());
                    }
                    self.metric.of_tally(&tally)
                })
            }
            Ready::Losses(losses) => {
                let size = rows.len() as f64;
                let add = |[a, b]: [f64; 2], row: usize| [a + losses[row][0], b + losses[row][1]];
                rows.fold([0.0; 2], add).map(|sum| ratio(sum, size))
            }
            Ready::Rankings(sides) => {
                let counts = count(self.rows, rows);
                sides.each_ref().map(|side| probability::mean_area(side, |row| counts[row]))
            }
        };
        Some([first?, second?])
    }
}

fn kinds(truth: &[u32], [first, second]: [&Decision; 2]) -> Ready {
    let (mut kinds, mut places) = (Vec::new(), HashMap::new());
    let kind_of = |row: usize| {
        let kind = [truth[row], first.classes[row], second.classes[row]];
        *places.entry(kind).or_insert_with(|| {
            kinds.push(kind);
            kinds.len() as u32 - 1
        })
    };
    let wide: Vec<u32> = (0..truth.len()).map(kind_of).collect();
    let narrow = wide.iter().map(|&kind| u16::try_from(kind).ok()).collect::<Option<_>>();
    Ready::Kinds { kinds, of_row: narrow.map_or(Places::Wide(wide), Places::Narrow) }
}

/// How often each number below `size` comes.
fn count(size: usize, numbers: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut counts = vec![0; size];
    numbers.for_each(|number| counts[number] += 1);
    counts
}

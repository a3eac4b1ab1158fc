//! Whether one set of predictions beats another by more than the luck of the rows.

use host_random::Seed;
use host_tables::{Comparison, Decision, Metric};
use rayon::prelude::*;
use serde::Serialize;

const RESAMPLES: u64 = 1_000;
/// The share of the resamples on each side of the interval.
const TAIL: f64 = 0.025;

/// A difference in score, with its 95% interval. Above 0 is better, also for a loss.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Gain {
    /// The gain on the rows as they are.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
}

impl Gain {
    /// The gain of `candidate` over `baseline`, by a paired percentile bootstrap: both are scored
    /// on the same 1,000 resamples of the rows. `None` where the metric is undefined.
    pub fn bootstrap(
        metric: Metric,
        classes: usize,
        truth: &[u32],
        candidate: &Decision,
        baseline: &Decision,
        seed: Seed,
    ) -> Option<Self> {
        let sign = if metric.higher_is_better() { 1.0 } else { -1.0 };
        let comparison = Comparison::new(metric, classes, truth, [candidate, baseline])?;
        let (rows, gain) = (truth.len(), |[new, old]: [f64; 2]| sign * new - sign * old);
        let value = comparison.on(0..rows).map(gain)?;
        let resample = |index| {
            let mut draws = seed.with("bootstrap").at(index).draws();
            comparison.on((0..rows).map(move |_| draws.below(rows))).map(gain)
        };
        let resamples = (0..RESAMPLES).into_par_iter().filter_map(resample);
        let mut gains: Vec<f64> = resamples.collect();
        gains.sort_unstable_by(f64::total_cmp);
        let outside = (TAIL * gains.len() as f64) as usize;
        let (low, high) = (*gains.get(outside)?, *gains.iter().nth_back(outside)?);
        Some(Self { value, low, high })
    }

    /// Whether the interval includes no gain at all.
    pub fn is_within_noise(&self) -> bool {
        (self.low..=self.high).contains(&0.0)
    }
}

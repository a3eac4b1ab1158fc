//! What a search maximizes, and the cheapest exact way to evaluate it.

use rayon::prelude::*;

use super::confusion::{Confusion, Confusions};
use super::hits::Hits;
use super::shortlist::shortlists;
use crate::{Decision, Matrix, Metric};

/// What a bias should improve.
///
/// Predicted classes are the best biased logit among a row's three highest unbiased ones. Metrics
/// that read scores get the softmax of all the biased logits instead.
#[derive(Clone, Copy)]
pub enum Objective<'a> {
    /// The mean recall of the classes that have rows, as in the published search.
    Recall,
    /// A built-in metric. A loss is minimized.
    Metric(Metric),
    /// Your own function of the confusion table, to be maximized. NaN means undefined.
    Confusion(&'a (dyn Fn(&Confusion) -> f64 + Sync)),
}

impl From<Metric> for Objective<'_> {
    fn from(metric: Metric) -> Self {
        Self::Metric(metric)
    }
}

type Merits<'a> = Box<dyn Fn(&Matrix) -> Vec<Option<f64>> + Sync + 'a>;

/// Evaluates an [`Objective`] on fixed logits under any number of biases.
pub struct BiasScorer<'a> {
    classes: usize,
    merits: Merits<'a>,
}

impl<'a> BiasScorer<'a> {
    /// Does the work that all biases share. `truth` holds one class per row of `logits`.
    pub fn new<'o: 'a>(
        logits: &Matrix,
        truth: &'a [u32],
        objective: impl Into<Objective<'o>>,
    ) -> Self {
        assert_eq!(truth.len(), logits.rows(), "one label per row");
        let classes = logits.columns();
        let mut sizes = vec![0_usize; classes];
        for &class in truth {
            sizes[class as usize] += 1;
        }
        let present = sizes.iter().filter(|&&size| size > 0).count();
        let recall_weights = sizes.iter().map(|&size| 1.0 / (size.max(1) * present) as f64);

        let merits = match objective.into() {
            _ if truth.is_empty() => each_bias(|_| None),
            Objective::Recall => from_hits(logits, truth, recall_weights.collect()),
            // The two recalls differ only in how they treat classes without rows.
            Objective::Metric(Metric::MacroRecall {}) if present == classes => {
                from_hits(logits, truth, recall_weights.collect())
            }
            Objective::Metric(Metric::Accuracy {}) => {
                from_hits(logits, truth, vec![1.0 / truth.len() as f64; classes])
            }
            Objective::Metric(metric) if metric.needs_scores() => {
                from_scores(logits, truth, metric)
            }
            Objective::Metric(metric) => {
                from_confusion(logits, truth, move |table| metric.of_tally(&table.tally()))
            }
            Objective::Confusion(merit) => from_confusion(logits, truth, move |table| {
                Some(merit(table)).filter(|merit| !merit.is_nan())
            }),
        };
        Self { classes, merits }
    }

    /// The objective under each row of `biases`. Higher is better, so a loss comes negated.
    pub fn merits(&self, biases: &Matrix) -> Vec<Option<f64>> {
        assert_eq!(biases.columns(), self.classes, "one bias per class");
        (self.merits)(biases)
    }
}

fn from_hits(logits: &Matrix, truth: &[u32], weights: Vec<f64>) -> Merits<'static> {
    let hits = Hits::new(logits.columns(), &shortlists(logits), truth);
    Box::new(move |biases| hits.weighted(biases, &weights).into_iter().map(Some).collect())
}

fn from_confusion<'a>(
    logits: &Matrix,
    truth: &[u32],
    merit: impl Fn(&Confusion) -> Option<f64> + Sync + 'a,
) -> Merits<'a> {
    let confusions = Confusions::new(logits.columns(), &shortlists(logits), truth);
    each_bias(move |bias| merit(&confusions.under(bias)))
}

fn from_scores<'a>(logits: &Matrix, truth: &'a [u32], metric: Metric) -> Merits<'a> {
    let unbiased = logits.softmax();
    let sign = if metric.higher_is_better() { 1.0 } else { -1.0 };
    each_bias(move |bias| {
        let shifts: Vec<f64> = bias.iter().copied().map(f64::from).collect();
        let decision = Decision::from_probabilities(unbiased.shift_logits(&shifts));
        Some(sign * metric.of(bias.len(), truth, &decision)?)
    })
}

fn each_bias<'a>(merit: impl Fn(&[f32]) -> Option<f64> + Sync + 'a) -> Merits<'a> {
    Box::new(move |biases| {
        let rows = biases.values().par_chunks_exact(biases.columns());
        rows.map(&merit).collect()
    })
}

//! The built-in metrics.

mod comparison;
mod probability;
mod scoring;
mod tally;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::comparison::Comparison;
pub use self::scoring::{Score, Scoring};
pub(crate) use self::tally::Tally;
use crate::Decision;

/// A measure of one target's predictions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "name", rename_all = "snake_case", deny_unknown_fields)]
pub enum Metric {
    /// The share of rows that are right.
    Accuracy {},
    /// The mean recall of the classes that occur in the truth or in the predictions.
    MacroRecall {},
    /// The F1 score of class 1. Past two classes, its mean over those that occur in the truth or in
    /// the predictions.
    F1 {},
    /// Cohen's kappa with squared distances between all grades, whether they occur or not.
    QuadraticKappa {},
    /// The area under the ROC curve. Past two classes, its mean over each class against the rest.
    RocAuc {},
    /// The mean negative logarithm of the true class's probability.
    LogLoss {},
}

impl Metric {
    /// Every built-in metric.
    pub const ALL: [Self; 6] = [
        Self::Accuracy {},
        Self::MacroRecall {},
        Self::F1 {},
        Self::QuadraticKappa {},
        Self::RocAuc {},
        Self::LogLoss {},
    ];

    /// The name in a recipe.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Accuracy {} => "accuracy",
            Self::MacroRecall {} => "macro_recall",
            Self::F1 {} => "f1",
            Self::QuadraticKappa {} => "quadratic_kappa",
            Self::RocAuc {} => "roc_auc",
            Self::LogLoss {} => "log_loss",
        }
    }

    /// False for a loss.
    pub fn higher_is_better(&self) -> bool {
        !matches!(self, Self::LogLoss {})
    }

    /// Whether the metric reads [`Decision::scores`] rather than the classes.
    pub fn needs_scores(&self) -> bool {
        matches!(self, Self::RocAuc {} | Self::LogLoss {})
    }

    /// The metric's value, or `None` where it is undefined.
    ///
    /// It is undefined without rows, for predictions that do not fit the truth in number or range,
    /// without the scores it needs, and where its formula divides by zero.
    pub fn of(&self, classes: usize, truth: &[u32], decision: &Decision) -> Option<f64> {
        let fits = |labels: &[u32]| {
            labels.len() == truth.len() && labels.iter().all(|&label| (label as usize) < classes)
        };
        if truth.is_empty() || !fits(truth) || !fits(&decision.classes) {
            return None;
        }
        match self {
            Self::RocAuc {} => probability::roc_auc(classes, truth, decision.scores.as_ref()?),
            Self::LogLoss {} => probability::log_loss(classes, truth, decision.scores.as_ref()?),
            _ => {
                let mut tally = Tally::new(classes);
                for (&actual, &predicted) in truth.iter().zip(&decision.classes) {
                    tally.add(actual as usize, predicted as usize, 1);
                }
                self.of_tally(&tally)
            }
        }
    }

    pub(crate) fn of_tally(self, tally: &Tally) -> Option<f64> {
        match self {
            Self::Accuracy {} => tally.accuracy(),
            Self::MacroRecall {} => tally.macro_recall(),
            Self::F1 {} => tally.f1(),
            Self::QuadraticKappa {} => tally.quadratic_kappa(),
            Self::RocAuc {} | Self::LogLoss {} => None,
        }
    }
}

/// A quotient, which is undefined for a zero divisor.
fn ratio(dividend: f64, divisor: f64) -> Option<f64> {
    (divisor != 0.0).then(|| dividend / divisor)
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    ratio(sum, count)
}

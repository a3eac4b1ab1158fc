//! A run's scores, with all that an auditor needs to work them out again.

use host_tables::{LabelSheet, LongForm, Scoring};
use serde::{Deserialize, Serialize};

/// The held-out scores of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Where the true labels are in the data.
    pub labels: LabelSheet,
    /// The submission's layout, unless it has the id and target columns of the labels.
    pub long_form: Option<LongForm>,
    /// The competition's metric.
    pub scoring: Scoring,
    /// The last is the run's own score, and the others are for comparison. Empty if no row is
    /// held out.
    pub scores: Vec<Scored>,
    /// The run's own score on the held-out rows of each external input that has folds.
    pub inputs: Vec<Scored>,
    /// Why the scores are likely to be better than on new data, if they are.
    pub optimism: Vec<String>,
}

/// One set of held-out predictions and its score.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scored {
    /// What made the predictions: a member, or a step of the ensemble.
    pub name: String,
    /// Their [`HeldOut`](host_tables::HeldOut) table.
    pub file: String,
    /// Absent where the metric is undefined on these rows.
    pub value: Option<f64>,
    /// The metric on each target.
    pub per_target: Vec<f64>,
}

impl Scored {
    /// Scores a table. Plugins and audits both come through here.
    pub fn of(report: &Report, name: &str, file: &str, table: &host_tables::HeldOut) -> Self {
        let targets = &report.labels.targets;
        let score = report.scoring.score(targets, &table.truth, &table.decisions);
        Self {
            name: name.to_owned(),
            file: file.to_owned(),
            value: score.as_ref().map(|score| score.value),
            per_target: score.map_or_else(Vec::new, |score| score.per_target),
        }
    }
}

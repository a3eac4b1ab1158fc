//! A run's scores, with all that an auditor needs to work them out again.

use host_tables::{ClassNames, LabelSheet, LongForm, ProbabilitySheet, Scoring};
use serde::{Deserialize, Serialize};

/// The held-out scores of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Where the true labels are in the data.
    pub labels: LabelSheet,
    /// What the labels and the submission call the classes. Held-out tables hold their numbers.
    #[serde(default, skip_serializing_if = "ClassNames::is_empty")]
    pub class_names: ClassNames,
    /// The submission's layout, unless it has the id and target columns of the labels.
    pub long_form: Option<LongForm>,
    /// The competition's metric.
    pub scoring: Scoring,
    /// The name of the plugin's own metric, if that gives the scores. `scoring` then gives only the
    /// figures for each target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub custom_metric: Option<String>,
    /// Whether lower values of that metric are better.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub custom_metric_is_a_loss: bool,
    /// The last is the run's own score, and the others are for comparison. Empty if no row is
    /// held out.
    pub scores: Vec<Scored>,
    /// The run's own score on the held-out rows of each external input that has folds.
    pub inputs: Vec<Scored>,
    /// Why the scores are likely to be better than on new data, if they are.
    pub optimism: Vec<String>,
}

impl Report {
    /// The name of the metric that gives the scores.
    pub fn metric(&self) -> &str {
        self.custom_metric.as_deref().unwrap_or(self.scoring.metric.name())
    }

    /// The usual submission's layout, where the metric reads probabilities.
    pub fn probability_sheet(&self) -> Option<ProbabilitySheet> {
        let reads_them = self.custom_metric.is_none() && self.scoring.metric.needs_scores();
        reads_them.then(|| ProbabilitySheet::of(&self.labels, &self.class_names))
    }

    /// Whether its higher values are the better ones.
    pub fn higher_is_better(&self) -> bool {
        match self.custom_metric {
            Some(_) => !self.custom_metric_is_a_loss,
            None => self.scoring.metric.higher_is_better(),
        }
    }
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
    /// The member that it is of, if one has this name. A variant such as `b4 at epoch 3` starts so.
    pub fn member(&self) -> &str {
        self.name.split(' ').next().unwrap_or_default()
    }

    /// Scores a table by the built-in metric. Plugins and audits both come through here.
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

//! From the members' predictions to one answer, and its metric.

use host_blend::LightGbm;
use host_random::Seed;
use host_tables::{Decision, Matrix, Scoring, Target};
use host_vision::Step;

use super::Settings;
use crate::{Failure, Predictions, Result};

/// The recipe's `ensemble`. [`Blend`](crate::Blend) is one.
///
/// Whatever it fits, the SDK scores on rows that the fit has not seen.
pub trait Ensemble: Settings {
    /// What [`Ensemble::fit`] learns. It is stored, and the result digest covers it.
    type Fitted: Settings;

    /// Refuses a bad value, naming its key. `members` are all that the recipe has.
    fn check(&self, _members: &[&str]) -> Result<(), String> {
        Ok(())
    }

    /// Refuses targets that it cannot decide.
    fn check_targets(&self, _targets: &[Target]) -> Result<(), String> {
        Ok(())
    }

    /// The ensemble of only these members, for `--member`.
    fn narrowed(&self, _members: &[&str]) -> Result<Self, String> {
        Ok(self.clone())
    }

    /// Whether it can read this member if that has `classes` or an `original_head`.
    fn accepts_other_classes(&self, _member: &str) -> bool {
        false
    }

    /// The competition's metric. Beside a [`CustomMetric`](crate::CustomMetric), it gives only the
    /// figures for each target.
    fn scoring(&self) -> Scoring;

    /// The predictions that [`Ensemble::fit`] needs.
    fn fits_on(&self) -> FitsOn;

    /// For [`FitsOn::Training`]: each pass over the rows, as steps after the member's `evaluate`.
    fn training_passes(&self, _member: &str) -> Vec<Vec<Step>> {
        vec![Vec::new()]
    }

    /// Whether [`Tools::lightgbm`] must be there.
    fn needs_lightgbm(&self) -> bool {
        false
    }

    /// Learns from predictions whose truth is known. It is called once for each fold.
    fn fit(&self, evidence: &Evidence, tools: &Tools) -> Result<Self::Fitted>;

    /// One decision for each target, by the average of the given fits. For [`FitsOn::Nothing`]
    /// there are none.
    fn apply(
        &self,
        fits: &[Self::Fitted],
        predictions: &Predictions,
        tools: &Tools,
    ) -> Result<Vec<Decision>>;

    /// For `host predict --probabilities`: the decisions of [`Ensemble::apply`], with each class's
    /// probability as their scores. Needed only where those of `apply` are something else.
    fn probabilities(
        &self,
        fits: &[Self::Fitted],
        predictions: &Predictions,
        tools: &Tools,
    ) -> Result<Vec<Decision>> {
        self.apply(fits, predictions, tools)
    }

    /// What the run's own score is called in the report.
    fn name(&self) -> String;

    /// Named decisions to score beside the ensemble's, such as each member's alone.
    fn comparisons(
        &self,
        _predictions: &Predictions,
        _tools: &Tools,
    ) -> Result<Vec<(String, Vec<Decision>)>> {
        Ok(Vec::new())
    }

    /// Other ensembles to fit and score beside this one.
    fn alternatives(&self) -> Vec<Self> {
        Vec::new()
    }
}

/// What an [`Ensemble`] learns from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FitsOn {
    /// It is a fixed rule, applied to all rows at once.
    Nothing,
    /// The held-out predictions of the other folds.
    HeldOut,
    /// A fold's predictions for its own training rows.
    Training,
}

/// Predictions with their truth.
#[derive(Debug, Clone)]
pub struct Evidence {
    /// One for [`FitsOn::HeldOut`], or one for each of [`Ensemble::training_passes`].
    pub passes: Vec<Predictions>,
    /// As `truth[target][row]`.
    pub truth: Vec<Vec<u32>>,
    /// For a search's draws.
    pub seed: Seed,
}

/// What an [`Ensemble`] works with.
pub struct Tools {
    /// The competition's targets.
    pub targets: Vec<Target>,
    /// There if [`Ensemble::needs_lightgbm`].
    pub lightgbm: Option<LightGbm>,
}

impl Tools {
    /// Refuses an ensemble's decisions unless they give each row one class of each target.
    pub(crate) fn check(&self, decisions: &[Decision], rows: usize) -> Result<()> {
        let refuse = |why: String| Err(Failure::task(format!("its `Ensemble` gives {why}")));
        let (given, wanted) = (decisions.len(), self.targets.len());
        if given != wanted {
            return refuse(format!("{given} decisions; give one for each of {wanted} targets"));
        }
        for (decision, Target { name, classes }) in decisions.iter().zip(&self.targets) {
            let mut lengths =
                decision.scores.iter().map(Matrix::rows).chain([decision.classes.len()]);
            if let Some(given) = lengths.find(|&given| given != rows) {
                return refuse(format!("{given} rows of `{name}`; decide each of the {rows}"));
            }
            if let Some(class) = decision.classes.iter().find(|&&it| it as usize >= *classes) {
                return refuse(format!("the class {class} of `{name}`; give one below {classes}"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decisions_give_each_row_one_class_of_each_target() {
        let targets = vec![Target { name: "grade".into(), classes: 3 }];
        let tools = Tools { targets, lightgbm: None };
        let of = |classes: &[u32]| Decision { classes: classes.into(), scores: None };
        assert_eq!(tools.check(&[of(&[0, 2])], 2), Ok(()));
        for (decisions, expected) in [
            (vec![], "0 decisions"),
            (vec![of(&[0, 1, 2])], "3 rows of `grade`"),
            (vec![Decision { scores: Some(Matrix::zeros(1, 3)), ..of(&[0, 1]) }], "1 rows of"),
            (vec![of(&[0, 3])], "the class 3 of `grade`"),
        ] {
            let said = tools.check(&decisions, 2).unwrap_err().message;
            assert!(said.contains(expected), "{said}");
        }
    }
}

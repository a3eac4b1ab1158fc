//! The mean of snapshots or members, and the two ways to favour rare classes.

use host_plugin::tables::{Decision, Matrix, Metric, Scoring, rescale_by_frequency};
use host_plugin::vision::Step;
use host_plugin::{Ensemble, Evidence, FitsOn, Predictions, Result, Tools};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::bias::{Bias, Biases};
use crate::{COMPONENTS, METRIC_WEIGHTS};

/// For the root, the vowel and the consonant.
type Exponents = [f64; 3];

/// Averages the members' probabilities for each component.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Averaging {
    /// Without it, the answer is the mean of all probabilities.
    bias: Option<Bias>,
    /// Rescales each class by how often it is predicted, to these powers.
    exponents: Option<Exponents>,
    /// Other exponents, which are only scored.
    compare: Vec<Exponents>,
}

impl Averaging {
    fn probabilities(
        &self,
        fits: &[Biases],
        predictions: &Predictions,
        component: usize,
    ) -> Matrix {
        match &self.bias {
            Some(bias) => bias.probabilities(fits, predictions, component),
            None => predictions.mean_probabilities(component),
        }
    }
}

impl Ensemble for Averaging {
    type Fitted = Biases;

    fn check(&self, members: &[&str]) -> Result<(), String> {
        for (key, all) in [("exponents", self.exponents.as_slice()), ("compare", &self.compare)] {
            if let Some(exponent) = all.as_flattened().iter().find(|it| it.abs() > 10.0) {
                return Err(format!("{key}: each must be from -10 to 10, not {exponent}"));
            }
        }
        self.bias
            .iter()
            .try_for_each(|bias| bias.check(members))
            .map_err(|why| format!("bias: {why}"))
    }

    fn scoring(&self) -> Scoring {
        Scoring { metric: Metric::MacroRecall {}, weights: METRIC_WEIGHTS.into() }
    }

    fn fits_on(&self) -> FitsOn {
        if self.bias.is_some() { FitsOn::Training } else { FitsOn::Nothing }
    }

    fn training_passes(&self, member: &str) -> Vec<Vec<Step>> {
        self.bias.as_ref().map(|bias| bias.passes(member)).unwrap_or_default()
    }

    fn fit(&self, evidence: &Evidence, _: &Tools) -> Result<Biases> {
        Ok(self.bias.as_ref().map(|bias| bias.fit(evidence)).unwrap_or_default())
    }

    fn apply(
        &self,
        fits: &[Biases],
        predictions: &Predictions,
        _: &Tools,
    ) -> Result<Vec<Decision>> {
        Ok(decide(self.exponents, |component| self.probabilities(fits, predictions, component)))
    }

    fn name(&self) -> String {
        let bias = if self.bias.is_some() { " with bias" } else { "" };
        let rescaled = self.exponents.map(|exponents| format!(", rescaled by {exponents:?}"));
        format!("ensemble{bias}{}", rescaled.unwrap_or_default())
    }

    fn comparisons(
        &self,
        predictions: &Predictions,
        _: &Tools,
    ) -> Result<Vec<(String, Vec<Decision>)>> {
        let alone = |((member, epoch), own): ((String, usize), Predictions)| {
            (
                format!("{member} at epoch {epoch}"),
                decide(None, |component| own.mean(component).softmax()),
            )
        };
        let networks = predictions.group_by(|each| (each.member.clone(), each.epoch));
        let mut all: Vec<_> = networks.into_iter().map(alone).collect();
        if self.bias.is_some() || self.exponents.is_some() {
            all.push((
                "ensemble".into(),
                decide(None, |component| self.probabilities(&[], predictions, component)),
            ));
        }
        Ok(all)
    }

    fn alternatives(&self) -> Vec<Self> {
        let others = self.compare.iter().filter(|&&other| Some(other) != self.exponents);
        others.map(|&other| Self { exponents: Some(other), ..self.clone() }).collect()
    }
}

fn decide(exponents: Option<Exponents>, probabilities: impl Fn(usize) -> Matrix) -> Vec<Decision> {
    let component = |component| match exponents {
        Some(exponents) => rescale_by_frequency(&probabilities(component), exponents[component]),
        None => Decision::from_probabilities(probabilities(component)),
    };
    (0..COMPONENTS.len()).map(component).collect()
}

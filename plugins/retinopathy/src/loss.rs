//! The three parts of a training, and the loss of each.

use host_plugin::nn::{self, Classifier};
use host_plugin::optim::{Loss, LossConfig, Truth};
use host_plugin::tch::{Device, Tensor};
use host_plugin::{Criterion, Train};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::GRADES;
use crate::model::{CLASSIFICATION, COMBINED, COMBINER, HEADS, ORDINAL, REGRESSION};

/// The combiner never trains with the heads: that left them unevenly trained.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// The three heads.
    Heads,
    /// The backbone and the three heads.
    #[default]
    BodyAndHeads,
    /// Only the combiner.
    Combiner,
}

/// A loss for each of the three heads.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HeadLosses {
    /// The classification head's.
    classification: LossConfig,
    /// The regression head's.
    regression: LossConfig,
    /// The ordinal head's.
    ordinal: LossConfig,
    /// The regression's target is the grade plus a uniform draw within this distance of 0.
    noise: f64,
}

impl HeadLosses {
    /// In the order of the heads.
    fn each(&self) -> [&LossConfig; 3] {
        [&self.classification, &self.regression, &self.ordinal]
    }
}

impl Train for HeadLosses {
    type Part = Part;

    fn check(&self) -> Result<(), String> {
        let examples = ["cross_entropy", "squared_error", "ordinal"];
        for ((loss, (head, width)), example) in self.each().into_iter().zip(HEADS).zip(examples) {
            loss.check().map_err(|why| format!("{head}: {why}"))?;
            if loss.output_width(GRADES) != width {
                return Err(format!(
                    "{head}: this loss does not fit the head; choose one such as `{example}`"
                ));
            }
        }
        if (0.0..=1.0).contains(&self.noise) {
            Ok(())
        } else {
            Err(format!("noise: must be from 0 to 1, not {}", self.noise))
        }
    }

    fn trains(part: Part, parameter: &str, _: &Classifier) -> bool {
        let is_combiner = parameter.starts_with(COMBINER);
        match part {
            Part::Heads => !is_combiner && nn::Part::of(parameter) == nn::Part::Head,
            Part::BodyAndHeads => !is_combiner,
            Part::Combiner => is_combiner,
        }
    }

    fn criterion(&self, part: Part, class_counts: &[Vec<usize>], device: Device) -> Criterion {
        let loss = |config| Loss::new(config, &class_counts[0], device);
        if part == Part::Combiner {
            let error = loss(&LossConfig::SquaredError {});
            return Box::new(move |outputs, truths, _| error.of(&outputs[COMBINED], &truths[0]));
        }
        let ([classification, regression, ordinal], noise) = (self.each().map(loss), self.noise);
        Box::new(move |outputs, truths, seed| {
            let (truth, mut draws) = (truths[0], seed.draws());
            let offsets: Vec<_> =
                (0..truth.labels.numel()).map(|_| draws.uniform(-noise, noise) as f32).collect();
            let noisy = nn::runtime::upload(&Tensor::from_slice(&offsets), device) + truth.labels;
            classification.of(&outputs[CLASSIFICATION], &truth)
                + regression.of(&outputs[REGRESSION], &Truth { labels: &noisy, ..truth })
                + ordinal.of(&outputs[ORDINAL], &truth)
        })
    }
}

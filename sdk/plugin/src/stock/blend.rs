//! The ensemble of a classification: any of the catalogue's blends.

use host_blend::{Fitted, Method, Opinions};
use host_tables::{Decision, Metric, Scoring, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Ensemble, Evidence, Failure, FitsOn, Predictions, Result, Tools};

/// Blends the members' probabilities, each averaged over its views, snapshots and folds.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Blend {
    /// The competition's metric. The default is accuracy.
    pub metric: Metric,
    /// How the members are joined. The default is their mean.
    pub blend: Method,
    /// Other ways, which are scored beside it.
    pub compare: Vec<Method>,
    /// Members with classes of their own. They have no say, but a stack reads them.
    pub features: Vec<Feature>,
}

/// A column for the stack, from the member of this name.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Feature {
    /// The member's name.
    name: String,
    /// The column is this class's probability. Without it, it is the most probable class.
    probability_of: Option<usize>,
}

impl Default for Blend {
    fn default() -> Self {
        Self {
            metric: Metric::Accuracy {},
            blend: Method::Mean {},
            compare: Vec::new(),
            features: Vec::new(),
        }
    }
}

impl Blend {
    fn has_a_say(&self, member: &str) -> bool {
        self.features.iter().all(|feature| feature.name != member)
    }

    fn opinions(&self, predictions: &Predictions, target: usize) -> Result<Opinions> {
        let mut opinions = Opinions { members: Vec::new(), extra: Vec::new() };
        // Only a stack reads features, and it has a single target.
        let read = predictions.filter(|each| target == 0 || self.has_a_say(&each.member));
        for (member, own) in read.by_member() {
            let probabilities = own.mean_probabilities(target);
            for feature in self.features.iter().filter(|feature| feature.name == member) {
                opinions.extra.push(match feature.probability_of {
                    None => probabilities.argmax().iter().map(|&class| class as f32).collect(),
                    Some(class) if class < probabilities.columns() => {
                        probabilities.iter_rows().map(|row| row[class]).collect()
                    }
                    Some(class) => {
                        let message = format!("`{member}` has the classes 0 to {}, so `probability_of` cannot be {class}", probabilities.columns() - 1);
                        return Err(Failure::recipe("ensemble.features", message));
                    }
                });
            }
            if self.has_a_say(&member) {
                opinions.members.push(probabilities);
            }
        }
        Ok(opinions)
    }
}

impl Ensemble for Blend {
    type Fitted = Fitted;

    fn check(&self, members: &[&str]) -> Result<(), String> {
        self.blend.check().map_err(|why| format!("blend: {why}"))?;
        self.compare.iter().try_for_each(Method::check).map_err(|why| format!("compare: {why}"))?;
        match self.features.iter().find(|feature| !members.contains(&feature.name.as_str())) {
            Some(Feature { name, .. }) => Err(format!("features: no member is named `{name}`")),
            None if members.iter().any(|member| self.has_a_say(member)) => Ok(()),
            None => {
                Err("features: these are all the members; leave one to predict the target".into())
            }
        }
    }

    fn check_targets(&self, targets: &[Target]) -> Result<(), String> {
        match self.compare.iter().chain([&self.blend]).find(|method| method.is_fitted()) {
            Some(method) if targets.len() > 1 => Err(format!(
                "`{}` is for a single target; choose mean, vote or trimmed",
                method.name()
            )),
            _ => Ok(()),
        }
    }

    fn narrowed(&self, members: &[&str]) -> Result<Self, String> {
        match members.iter().filter(|member| self.has_a_say(member)).count() {
            0 => {
                Err("these members only feed the stack; choose one that predicts the target too"
                    .into())
            }
            // The point of trying one model is its own score.
            1 if members.len() == 1 => Ok(Self { metric: self.metric, ..Self::default() }),
            _ => Ok(self.clone()),
        }
    }

    fn accepts_other_classes(&self, member: &str) -> bool {
        !self.has_a_say(member)
    }

    fn scoring(&self) -> Scoring {
        Scoring { metric: self.metric, weights: Vec::new() }
    }

    fn fits_on(&self) -> FitsOn {
        if self.blend.is_fitted() { FitsOn::HeldOut } else { FitsOn::Nothing }
    }

    fn needs_lightgbm(&self) -> bool {
        self.blend.needs_lightgbm()
    }

    fn fit(&self, evidence: &Evidence, tools: &Tools) -> Result<Fitted> {
        let opinions = self.opinions(&evidence.passes[0], 0)?;
        (self.blend.fit(&opinions, &evidence.truth[0], tools.lightgbm.as_ref()))
            .map_err(Failure::task)
    }

    fn apply(
        &self,
        fits: &[Fitted],
        predictions: &Predictions,
        tools: &Tools,
    ) -> Result<Vec<Decision>> {
        let decide = |target| {
            let opinions = self.opinions(predictions, target)?;
            self.blend.apply(fits, &opinions, tools.lightgbm.as_ref()).map_err(Failure::task)
        };
        (0..tools.targets.len()).map(decide).collect()
    }

    fn name(&self) -> String {
        self.blend.name().to_owned()
    }

    fn comparisons(
        &self,
        predictions: &Predictions,
        tools: &Tools,
    ) -> Result<Vec<(String, Vec<Decision>)>> {
        let alone = |(member, own): (String, Predictions)| {
            let decide = |target| Decision::from_probabilities(own.mean_probabilities(target));
            (member, (0..tools.targets.len()).map(decide).collect())
        };
        let voters = predictions.filter(|each| self.has_a_say(&each.member));
        Ok(voters.by_member().into_iter().map(alone).collect())
    }

    fn alternatives(&self) -> Vec<Self> {
        let others = self.compare.iter().filter(|other| **other != self.blend);
        others.map(|other| Self { blend: other.clone(), ..self.clone() }).collect()
    }
}

#[cfg(test)]
mod tests {
    use host_tables::Matrix;

    use super::*;
    use crate::Prediction;

    #[test]
    fn features_have_no_say_on_any_target_and_some_member_must() {
        let features = vec![Feature { name: "imagenet".into(), probability_of: None }];
        let blend = Blend { features, ..Blend::default() };
        assert!(blend.check(&["imagenet"]).unwrap_err().starts_with("features: "));
        assert_eq!(blend.check(&["imagenet", "own"]), Ok(()));

        let of = |member: &str, logits: &[[f32; 2]]| {
            let outputs = logits.iter().map(|row| Matrix::new(2, row.into())).collect();
            Prediction { member: member.into(), epoch: 0, view: 0, outputs }
        };
        let all = [of("imagenet", &[[9.0, 0.0]]), of("own", &[[0.0, 1.0], [1.0, 0.0]])];
        let targets = ["a", "b"].map(|name| Target { name: name.into(), classes: 2 }).into();
        let decided =
            blend.apply(&[], &all.into_iter().collect(), &Tools { targets, lightgbm: None });
        assert_eq!(
            decided.unwrap().into_iter().map(|it| it.classes).collect::<Vec<_>>(),
            [[1], [0]]
        );
    }
}

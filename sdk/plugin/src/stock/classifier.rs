//! The catalogue's models, with one output of logits for each target.

use host_nn::{Classifier, Input, ModelConfig, Scope};
use host_tables::Target;

use crate::{Model, Network};

impl Model for ModelConfig {
    fn check(&self) -> Result<(), String> {
        Self::check(self)
    }

    fn build(
        &self,
        scope: &Scope,
        input: Input,
        targets: &[Target],
    ) -> host_nn::Result<Box<dyn Network>> {
        // A column may be called `dx.type`, but dots divide the names of tensors.
        let names: Vec<_> = targets.iter().map(|target| target.name.replace('.', "_")).collect();
        let outputs: Vec<_> = names
            .iter()
            .zip(targets)
            .map(|(name, target)| (name.as_str(), target.classes))
            .collect();
        Ok(Box::new(Classifier::new(scope, self, input, &outputs)?))
    }

    fn mixes(&self) -> bool {
        self.manifold_mixup.is_some()
    }
}

impl Network for Classifier {
    fn classifier(&self) -> &Classifier {
        self
    }
}

#[cfg(test)]
mod tests {
    use host_nn::{BackboneConfig, Parameters};
    use host_random::Seed;

    use super::*;

    #[test]
    fn a_targets_name_may_have_dots() {
        let parameters = Parameters::new(tch::Device::Cpu, Seed::new(0));
        let input = Input { channels: 1, height: 8, width: 8 };
        let targets = [Target { name: "dx.type".into(), classes: 3 }];
        let model = ModelConfig::new(BackboneConfig::new("demo_resnet"));
        model.build(&parameters.root(), input, &targets).unwrap();
        assert!(parameters.tensors().iter().any(|it| it.0 == "heads.outputs.dx_type.fc.weight"));
    }
}

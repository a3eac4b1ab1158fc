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
        let outputs: Vec<_> = targets.iter().map(|it| (it.name.as_str(), it.classes)).collect();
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

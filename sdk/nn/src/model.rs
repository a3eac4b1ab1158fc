//! How a recipe describes a model.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{BackboneConfig, DropBlock, HeadConfig, ManifoldMixup};

/// A whole model, as a recipe gives it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelConfig {
    /// The feature extractor.
    pub backbone: BackboneConfig,
    /// What follows it. By default, timm's classifier for each output.
    #[serde(default)]
    pub head: HeadConfig,
    /// DropBlock between the stages, in training.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drop_block: Option<DropBlock>,
    /// Mixup between the stages, in training.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manifold_mixup: Option<ManifoldMixup>,
}

impl ModelConfig {
    /// The backbone with a linear head and no regularization.
    pub fn new(backbone: BackboneConfig) -> Self {
        Self { backbone, head: HeadConfig::default(), drop_block: None, manifold_mixup: None }
    }

    /// Refuses bad values, with the name of their table first: ``head: `dropout` must be …``.
    pub fn check(&self) -> Result<(), String> {
        let tables = [
            ("backbone", self.backbone.check()),
            ("head", self.head.check()),
            ("drop_block", self.drop_block.as_ref().map_or(Ok(()), DropBlock::check)),
            ("manifold_mixup", self.manifold_mixup.as_ref().map_or(Ok(()), ManifoldMixup::check)),
        ];
        for (table, verdict) in tables {
            verdict.map_err(|reason| format!("{table}: {reason}"))?;
        }
        if self.drop_block.is_some() && self.backbone.is_transformer() {
            let name = &self.backbone.name;
            return Err(format!("drop_block: needs a convolutional backbone, not `{name}`"));
        }
        Ok(())
    }
}

//! The settings that add, relabel and remove training rows. None of them touches a held-out row.

use std::collections::BTreeMap;

use host_nn::BackboneConfig;
use host_vision::Size;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A labelled input that joins the training rows.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Extra {
    /// The input's name.
    pub name: String,
    /// From the input's own classes to the competition's. Rows of other classes are left out.
    pub classes: Option<BTreeMap<u32, u32>>,
}

/// The share of an input that the teachers are most sure of, with their labels.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PseudoLabels {
    /// The input's name.
    pub input: String,
    /// The share of its rows that join.
    pub share: f64,
}

/// What happens to the rows that the teachers get wrong when they are held out.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "name", rename_all = "snake_case", deny_unknown_fields)]
pub enum Clean {
    /// The most confident share of each class's errors take the predicted label.
    Flip {
        /// From 0 to 1.
        share: f64,
    },
    /// The same rows are left out.
    Drop {
        /// From 0 to 1.
        share: f64,
    },
    /// In each epoch, each error takes the predicted label with this chance.
    FlipAtRandom {
        /// The chance.
        p: f64,
    },
}

/// How copies of one photo are recognized.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Duplicates {
    /// The most bits, of 256, in which two copies' fingerprints differ.
    pub hash_distance: u32,
    /// Also finds copies whose fingerprints differ.
    pub embedding: Option<Embedding>,
}

/// A network whose features are close for copies.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Embedding {
    /// The network.
    pub backbone: BackboneConfig,
    /// A name on the Hugging Face hub, a `.safetensors` file, or `"random"`.
    pub weights: String,
    /// The size that images are resized to.
    #[serde(default = "default_size")]
    pub size: Size,
    /// The largest cosine distance between neighbours.
    pub radius: f64,
}

fn default_size() -> Size {
    Size::square(224)
}

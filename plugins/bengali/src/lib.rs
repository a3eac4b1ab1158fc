//! Bengali.AI Handwritten Grapheme Classification: a root, a vowel and a consonant for each image.
//!
//! It serves two recipes. The 10th place averages snapshots of one network, and the 24th adds a
//! searched bias to the logits of five.

mod bias;
mod data;
mod demo;
mod ensemble;
mod loss;

use bengali_parquet::{HEIGHT, WIDTH};
use host_plugin::export_plugin;
use host_plugin::nn::ModelConfig;
use host_plugin::vision::Size;

export_plugin!(data: data::Graphemes, model: ModelConfig, train: loss::ComponentLoss, ensemble: ensemble::Averaging);

/// Each with its number of classes.
const COMPONENTS: [(&str, usize); 3] =
    [("grapheme_root", 168), ("vowel_diacritic", 11), ("consonant_diacritic", 7)];

/// The metric counts the root twice.
const METRIC_WEIGHTS: [f64; 3] = [2.0, 1.0, 1.0];

const SIZE: Size = Size::new(HEIGHT, WIDTH);
const SUBMISSION_HEADER: [&str; 2] = ["row_id", "target"];

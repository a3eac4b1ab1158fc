//! What a plugin is built on: four traits that describe a solution, and the engine that runs it.
//!
//! Each trait is implemented by the type that its part of the recipe is read into. This is a whole
//! plugin, for a competition in Kaggle's usual layout:
//!
//! ```
//! use std::path::Path;
//!
//! use host_plugin::tables::{LabelSheet, Target};
//! use host_plugin::vision::{Image, Size};
//! use host_plugin::{Blend, Data, Result, demo, export_plugin, nn, optim};
//!
//! #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
//! struct Skies {}
//!
//! impl Data for Skies {
//!     fn labels(&self) -> LabelSheet {
//!         let targets = vec![Target { name: "daylight".into(), classes: 2 }];
//!         LabelSheet { file: "train.csv".into(), id_column: "id".into(), targets }
//!     }
//!
//!     fn demo(&self, folder: &Path) -> Result<()> {
//!         demo::competition(folder, &self.labels(), |split, number| {
//!             let (id, label) = (format!("{split}-{number}.png"), number as u32 % 2);
//!             let image = Image::from_fn(Size::square(64), 3, |x, _, _| x as u8 + 99 * label as u8);
//!             demo::Sample { file: id.clone(), id, labels: vec![label], bytes: image.encode_png() }
//!         })
//!     }
//! }
//!
//! export_plugin!(data: Skies, model: nn::ModelConfig, train: optim::LossConfig, ensemble: Blend);
//! ```
//!
//! | To bring your own | Implement | Or take |
//! |---|---|---|
//! | Layout of the data | [`Data`] | |
//! | Head | [`Model`] | [`nn::ModelConfig`] |
//! | Loss | [`Train`] | [`optim::LossConfig`] |
//! | Blending and post-processing | [`Ensemble`] | [`Blend`] |
//! | Transform | [`vision::CustomStep`] | [`vision::Step`] |
//! | Metric | [`CustomMetric`] | [`tables::Metric`] |
//!
//! `host plugin new` writes a plugin to start from, and `docs/guide.md` goes on from there.

mod bench;
#[doc(hidden)]
pub mod boundary;
mod compare;
mod data;
mod engine;
mod events;
mod folder;
mod panics;
mod plan;
mod predictions;
mod recipe;
#[doc(hidden)]
pub mod schema;
mod stock;
mod tasks;
mod traits;

pub use host_abi::Failure;
pub use {
    host_blend as blend, host_nn as nn, host_optim as optim, host_random as random,
    host_tables as tables, host_vision as vision, tch,
};

pub use self::data::demo;
pub use self::folder::Folder;
pub use self::predictions::{Prediction, Predictions};
pub use self::stock::{Blend, Trains, weighted_loss};
pub use self::traits::{
    Criterion, CustomMetric, Data, Ensemble, Evidence, FitsOn, Images, Input, Labelling, Model,
    Network, Plugin, Samples, Settings, Split, Tools, Train,
};

/// A result whose error the host explains to the user.
pub type Result<T, E = Failure> = std::result::Result<T, E>;

//! Layers, backbones and heads on libtorch.
//!
//! Backbones keep timm's parameter names, so checkpoints move both ways unchanged. Feature maps
//! and convolution kernels are N×C×H×W tensors laid out channels-last.
//!
//! ```no_run
//! use host_nn::{BackboneConfig, Classifier, Input, ModelConfig, Parameters, Pass};
//! use host_random::Seed;
//! use tch::{Device, Kind, Tensor};
//!
//! let parameters = Parameters::new(Device::Cpu, Seed::new(0));
//! let config = ModelConfig::new(BackboneConfig::new("resnet18"));
//! let input = Input { channels: 3, height: 224, width: 224 };
//! let model = Classifier::new(&parameters.root(), &config, input, &[("disease", 5)])?;
//! model.load_backbone("resnet18.safetensors".as_ref())?;
//!
//! let images = Tensor::zeros([8, 3, 224, 224], (Kind::Float, Device::Cpu));
//! let logits = &model.forward(&images, &Pass::evaluation()).heads[0];
//! assert_eq!(logits.size(), [8, 5]);
//! # Ok::<(), host_nn::Error>(())
//! ```

mod backbone;
mod classifier;
mod drop_block;
mod error;
mod heads;
mod layers;
mod mixup;
mod model;
mod parameters;
mod pass;
pub mod runtime;
pub mod tensor_file;

pub use backbone::{Backbone, BackboneConfig, Input, OneChannel, STAGES};
pub use classifier::{Classifier, Output, Part};
pub use drop_block::DropBlock;
pub use error::{Error, Result};
pub use heads::HeadConfig;
pub use layers::{
    Activation, BatchNorm, Conv, ConvNormAct, ConvShape, Dropout, Layer, LayerNorm, Linear,
    Padding, Pool, Pooling, SqueezeExcite, average_pool, channels_last,
};
pub use mixup::{ManifoldMixup, Mixed};
pub use model::ModelConfig;
pub use parameters::{Init, Parameters, Scope};
pub use pass::Pass;
#[doc(hidden)]
pub use pass::Tape;
pub use runtime::Precision;

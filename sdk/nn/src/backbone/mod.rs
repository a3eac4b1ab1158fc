//! Feature extractors under timm's parameter names.

mod config;
mod convnext;
mod efficientnet;
mod mlp;
mod pretrained;
mod resnet;
mod vit;

use std::collections::BTreeSet;

use tch::Tensor;

use config::Architecture;
pub use config::{BackboneConfig, Input, OneChannel};

use crate::layers::as_maps;
use crate::runtime::in_full_precision;
use crate::{Error, Layer, LayerNorm, Pass, Result, Scope, average_pool, channels_last};

/// Every backbone is a stem and this many stages, which are numbered from 1.
pub const STAGES: usize = 4;

/// What a family's builder returns.
#[derive(Debug)]
struct Network {
    stem: Box<dyn Layer>,
    stages: [Vec<Box<dyn Layer>>; STAGES],
    channels: [usize; STAGES],
    readout: Readout,
    /// The name of the kernel that reads the image.
    stem_kernel: &'static str,
    /// The prefix of the ImageNet classifier in timm's checkpoints.
    classifier: &'static str,
}

/// How the last stage's output becomes one vector.
#[derive(Debug)]
enum Readout {
    Pool,
    PoolThenNorm(LayerNorm),
    /// Stages pass on a class token followed by one token for each cell of the grid.
    ClassToken {
        grid: [i64; 2],
    },
}

/// A network without its classifier.
///
/// The stages of a convolutional one end at strides 4, 8, 16 and 32 and pass on N×C×H×W maps.
/// Those of a transformer are the quarters of its blocks and pass on N×T×C tokens.
#[derive(Debug)]
pub struct Backbone {
    network: Network,
    tensors: Vec<(String, Tensor)>,
    one_channel: OneChannel,
}

impl Backbone {
    /// Builds a backbone with random weights. Give it the root scope to keep timm's names.
    pub fn new(scope: &Scope, config: &BackboneConfig, input: Input) -> Result<Self> {
        let foreign: BTreeSet<String> = scope.tensors().into_iter().map(|(name, _)| name).collect();
        let network = match config.architecture_for(input).map_err(Error::Config)? {
            Architecture::ResNet(design) => design.build(scope, config, input),
            Architecture::EfficientNet(design) => design.build(scope, config, input),
            Architecture::Vit(design) => design.build(scope, config, input),
            Architecture::ConvNext(design) => design.build(scope, config, input),
        };
        let mut tensors = scope.tensors();
        tensors.retain(|(name, _)| !foreign.contains(name));
        Ok(Self { network, tensors, one_channel: config.one_channel })
    }

    /// The channels that a stage, 1 to [`STAGES`], puts out.
    pub fn channels(&self, stage: usize) -> usize {
        self.network.channels[stage - 1]
    }

    /// Runs the layers before stage 1 on N×C×H×W images.
    pub fn stem(&self, images: &Tensor, pass: &Pass) -> Tensor {
        self.network.stem.forward(&channels_last(images), pass)
    }

    /// Runs a stage, 1 to [`STAGES`], on the output of the one before.
    pub fn stage(&self, stage: usize, input: &Tensor, pass: &Pass) -> Tensor {
        self.network.stages[stage - 1].forward(input, pass)
    }

    /// Runs the stem and every stage.
    pub fn forward(&self, images: &Tensor, pass: &Pass) -> Tensor {
        (1..=STAGES).fold(self.stem(images, pass), |value, stage| self.stage(stage, &value, pass))
    }

    /// A stage's output as N×C×H×W maps: a transformer's patch tokens go back on their grid.
    pub fn maps(&self, output: &Tensor) -> Tensor {
        match self.network.readout {
            Readout::ClassToken { grid } => {
                as_maps(&output.slice(1, 1, None, 1).unflatten(1, grid))
            }
            Readout::Pool | Readout::PoolThenNorm(_) => output.shallow_clone(),
        }
    }

    /// The N×C features that timm's classifier reads, from the last stage's output.
    pub fn pooled(&self, output: &Tensor) -> Tensor {
        match self.network.readout {
            Readout::ClassToken { .. } => {
                in_full_precision(&output.select(1, 0), Tensor::contiguous)
            }
            Readout::Pool | Readout::PoolThenNorm(_) => self.after_pooling(average_pool(output)),
        }
    }

    /// Applies the norm that ConvNeXt has after its pooling.
    pub(crate) fn after_pooling(&self, features: Tensor) -> Tensor {
        match &self.network.readout {
            Readout::PoolThenNorm(norm) => norm.forward(&features),
            Readout::Pool | Readout::ClassToken { .. } => features,
        }
    }

    pub(crate) fn is_frozen(&self) -> bool {
        !self.tensors.iter().any(|(_, tensor)| tensor.requires_grad())
    }
}

//! ConvNeXt.

use tch::Tensor;

use super::mlp::{Mlp, small_weights};
use super::{BackboneConfig, Input, Network, Readout, STAGES};
use crate::layers::{as_maps, as_pixels};
use crate::{Activation, Conv, ConvShape, Init, Layer, LayerNorm, Pass, Scope};

#[derive(Debug, Clone, Copy)]
pub(super) struct Design {
    depths: [usize; STAGES],
    /// The first stage's channels. Each later stage doubles them.
    width: usize,
    mlp_as_convolutions: bool,
}

#[rustfmt::skip]
pub(super) const DESIGNS: [(&str, Design); 4] = [
    ("convnext_atto", Design { depths: [2, 2, 6, 2], width: 40, mlp_as_convolutions: true }),
    ("convnext_tiny", Design { depths: [3, 3, 9, 3], width: 96, mlp_as_convolutions: false }),
    ("convnext_small", Design { depths: [3, 3, 27, 3], width: 96, mlp_as_convolutions: false }),
    ("convnext_base", Design { depths: [3, 3, 27, 3], width: 128, mlp_as_convolutions: false }),
];

impl Design {
    pub(super) fn build(self, scope: &Scope, config: &BackboneConfig, input: Input) -> Network {
        let activation = config.activation.unwrap_or(Activation::Gelu);
        let shape = ConvShape::patches(input.channels, self.width, 4);
        let stem = Stem {
            conv: Conv::with_bias(&scope.child("stem.0"), shape, small_weights()),
            norm: LayerNorm::new(&scope.child("stem.1"), self.width),
        };

        let channels = std::array::from_fn(|stage| self.width << stage);
        let mut stages: [Vec<Box<dyn Layer>>; STAGES] = Default::default();
        for (stage, layers) in stages.iter_mut().enumerate() {
            let (scope, width) = (scope.child("stages").child(stage), channels[stage]);
            if stage > 0 {
                let shape = ConvShape::patches(width / 2, width, 2);
                layers.push(Box::new(Downsample {
                    norm: LayerNorm::new(&scope.child("downsample.0"), width / 2),
                    conv: Conv::with_bias(&scope.child("downsample.1"), shape, small_weights()),
                }));
            }
            for index in 0..self.depths[stage] {
                let scope = scope.child("blocks").child(index);
                let shape = ConvShape::depthwise(width, 7);
                layers.push(Box::new(Block {
                    depthwise: Conv::with_bias(&scope.child("conv_dw"), shape, small_weights()),
                    norm: LayerNorm::new(&scope.child("norm"), width),
                    mlp: Mlp::new(&scope.child("mlp"), width, activation, self.mlp_as_convolutions),
                    scale: scope.weight("gamma", &[width], Init::Constant(1e-6)),
                }));
            }
        }
        let norm = LayerNorm::new(&scope.child("head.norm"), channels[STAGES - 1]);
        Network {
            stem: Box::new(stem),
            stages,
            channels,
            readout: Readout::PoolThenNorm(norm),
            stem_kernel: "stem.0.weight",
            classifier: "head.fc.",
        }
    }
}

#[derive(Debug)]
struct Stem {
    conv: Conv,
    norm: LayerNorm,
}

impl Layer for Stem {
    fn forward(&self, images: &Tensor, _: &Pass) -> Tensor {
        self.norm.forward_maps(&self.conv.forward(images))
    }
}

#[derive(Debug)]
struct Downsample {
    norm: LayerNorm,
    conv: Conv,
}

impl Layer for Downsample {
    fn forward(&self, maps: &Tensor, _: &Pass) -> Tensor {
        self.conv.forward(&self.norm.forward_maps(maps))
    }
}

#[derive(Debug)]
struct Block {
    depthwise: Conv,
    norm: LayerNorm,
    mlp: Mlp,
    scale: Tensor,
}

impl Layer for Block {
    fn forward(&self, maps: &Tensor, _: &Pass) -> Tensor {
        let pixels = self.norm.forward(&as_pixels(&self.depthwise.forward(maps)));
        maps + as_maps(&(self.mlp.forward(&pixels) * &self.scale))
    }
}

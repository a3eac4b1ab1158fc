//! The squeeze-and-excitation gate.

use tch::Tensor;

use super::{Activation, Linear, average_pool};
use crate::{Init, Scope, runtime};

/// Scales each channel by `sigmoid(expand(activation(reduce(mean))))`.
#[derive(Debug)]
pub struct SqueezeExcite {
    reduce: Linear,
    expand: Linear,
    activation: Activation,
}

impl SqueezeExcite {
    /// A gate whose two layers have these names, which differ between timm's families.
    pub fn new(
        scope: &Scope,
        [reduce, expand]: [&str; 2],
        channels: usize,
        squeezed: usize,
        activation: Activation,
    ) -> Self {
        let layer = |name, inputs, outputs: usize| {
            let init = Init::uniform_with_std((2.0 / outputs as f64).sqrt());
            Linear::pointwise(&scope.child(name), inputs, outputs, init)
        };
        Self {
            reduce: layer(reduce, channels, squeezed),
            expand: layer(expand, squeezed, channels),
            activation,
        }
    }

    /// Gates the maps, overwriting them unless the backward pass needs them.
    pub fn forward(&self, mut maps: Tensor) -> Tensor {
        let excite = |means: &Tensor| {
            self.expand.forward(&self.activation.apply(self.reduce.forward(means))).sigmoid()
        };
        if host_kernels::applies(&maps) && !runtime::is_mixed(maps.device()) {
            return host_kernels::gated(&maps, excite);
        }
        let gate = excite(&average_pool(&maps)).to_kind(maps.kind()).unsqueeze(-1).unsqueeze(-1);
        if gate.requires_grad() { maps * gate } else { maps.g_mul_(&gate) }
    }

    /// `activation(gated maps + residual)`: the end of a residual block.
    pub fn forward_adding(&self, maps: Tensor, residual: &Tensor) -> Tensor {
        self.activation.apply(self.forward(maps).g_add_(residual))
    }
}

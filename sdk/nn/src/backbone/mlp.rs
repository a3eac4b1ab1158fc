//! The two-layer network that ViT and ConvNeXt apply at each position.

use tch::Tensor;

use crate::{Activation, Init, Linear, Scope};

/// How both families start their weights.
pub(super) fn small_weights() -> Init {
    Init::uniform_with_std(0.02)
}

#[derive(Debug)]
pub(super) struct Mlp {
    widen: Linear,
    narrow: Linear,
    activation: Activation,
}

impl Mlp {
    /// `as_convolutions` gives the weights the four axes that some checkpoints have.
    pub(super) fn new(
        scope: &Scope,
        width: usize,
        activation: Activation,
        as_convolutions: bool,
    ) -> Self {
        let layer = if as_convolutions { Linear::pointwise } else { Linear::with_init };
        Self {
            widen: layer(&scope.child("fc1"), width, 4 * width, small_weights()),
            narrow: layer(&scope.child("fc2"), 4 * width, width, small_weights()),
            activation,
        }
    }

    pub(super) fn forward(&self, input: &Tensor) -> Tensor {
        // As a matrix, the hidden layer is no view, and its activation can work in place cheaply.
        let hidden = self.activation.apply(self.widen.forward(&input.flatten(0, -2)));
        self.narrow.forward(&hidden).view_as(input)
    }
}

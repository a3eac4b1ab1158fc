//! Batch and layer normalization.

use host_kernels::Norm;
use tch::Tensor;

use super::{Layer, as_maps, as_pixels};
use crate::{Init, Pass, Scope};

const MOMENTUM: f64 = 0.1;

/// Batch normalization over axis 1.
#[derive(Debug)]
pub struct BatchNorm {
    weight: Tensor,
    bias: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    epsilon: f64,
}

impl BatchNorm {
    /// A norm with PyTorch's defaults.
    pub fn new(scope: &Scope, channels: usize) -> Self {
        Self::with_scale(scope, channels, 1.0)
    }

    /// A norm whose scale starts at this value. Zero makes a residual branch start switched off.
    pub fn with_scale(scope: &Scope, channels: usize, scale: f64) -> Self {
        Self {
            weight: scope.weight("weight", &[channels], Init::Constant(scale)),
            bias: scope.weight("bias", &[channels], Init::Constant(0.0)),
            running_mean: scope.buffer("running_mean", &[channels], Init::Constant(0.0)),
            running_var: scope.buffer("running_var", &[channels], Init::Constant(1.0)),
            epsilon: 1e-5,
        }
    }

    /// Sets what is added to the variance.
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon, ..self }
    }

    pub(super) fn is_training(&self, pass: &Pass) -> bool {
        pass.is_training() && self.weight.requires_grad()
    }

    pub(super) fn for_kernels(&self) -> Norm<'_> {
        let Self { weight, bias, running_mean, running_var, epsilon } = self;
        let running = [running_mean, running_var];
        Norm { weight, bias, running, momentum: MOMENTUM, epsilon: *epsilon }
    }

    /// The scale and shift that the norm amounts to with its running statistics.
    pub(super) fn as_affine(&self) -> (Tensor, Tensor) {
        let scale = &self.weight / (&self.running_var + self.epsilon).sqrt();
        let shift = &self.bias - &self.running_mean * &scale;
        (scale, shift)
    }
}

impl Layer for BatchNorm {
    fn forward(&self, input: &Tensor, pass: &Pass) -> Tensor {
        // One value per channel has no variance, and would leave NaN in the running statistics.
        let has_spread = input.numel() > self.weight.numel();
        input.batch_norm(
            Some(&self.weight),
            Some(&self.bias),
            Some(&self.running_mean),
            Some(&self.running_var),
            self.is_training(pass) && has_spread,
            MOMENTUM,
            self.epsilon,
            true,
        )
    }
}

/// Layer normalization over channels, with the epsilon of ViT and ConvNeXt, 1e-6.
#[derive(Debug)]
pub struct LayerNorm {
    weight: Tensor,
    bias: Tensor,
}

impl LayerNorm {
    /// A norm that starts with scale 1 and shift 0.
    pub fn new(scope: &Scope, channels: usize) -> Self {
        Self {
            weight: scope.weight("weight", &[channels], Init::Constant(1.0)),
            bias: scope.weight("bias", &[channels], Init::Constant(0.0)),
        }
    }

    /// Normalizes the last axis.
    pub fn forward(&self, input: &Tensor) -> Tensor {
        input.layer_norm(self.weight.size(), Some(&self.weight), Some(&self.bias), 1e-6, true)
    }

    /// Normalizes each position of N×C×H×W maps.
    pub fn forward_maps(&self, maps: &Tensor) -> Tensor {
        as_maps(&self.forward(&as_pixels(maps)))
    }
}

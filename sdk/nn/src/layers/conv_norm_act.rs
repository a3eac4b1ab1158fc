//! Convolution, batch norm, residual and activation as one operation.

use host_kernels::{Curve, activate_in_place, needs_gradient};
use tch::Tensor;

use super::{Activation, BatchNorm, Conv, ConvShape, Layer};
use crate::{Pass, Scope, runtime};

/// `activation(norm(conv(input)) + residual)`, where the activation and residual are optional.
#[derive(Debug)]
pub struct ConvNormAct {
    conv: Conv,
    norm: BatchNorm,
    activation: Option<Activation>,
}

impl ConvNormAct {
    /// A layer whose tensors are under `conv` and `bn`.
    pub fn new(scope: &Scope, shape: ConvShape, activation: Option<Activation>) -> Self {
        let norm = BatchNorm::new(&scope.child("bn"), shape.outputs());
        Self::with_norm(&scope.child("conv"), shape, norm, activation)
    }

    /// A layer whose kernel is directly in `scope`, for checkpoints that name the two parts apart.
    pub fn with_norm(
        scope: &Scope,
        shape: ConvShape,
        norm: BatchNorm,
        activation: Option<Activation>,
    ) -> Self {
        Self { conv: Conv::new(scope, shape), norm, activation }
    }

    /// Applies the layer, adding the residual before the activation.
    pub fn forward_adding(&self, input: &Tensor, residual: Option<&Tensor>, pass: &Pass) -> Tensor {
        if let Some(output) = self.fused(input, residual, pass) {
            return output;
        }
        let mut output = if self.norm.is_training(pass) {
            self.norm.forward(&self.conv.forward(input), pass)
        } else {
            // Fixed statistics fold into the kernel, which saves a sweep over the maps.
            let (scale, shift) = self.norm.as_affine();
            let kernel = &self.conv.weight * scale.view([-1, 1, 1, 1]);
            self.conv.shape.convolve(input, &kernel, Some(&shift))
        };
        if let Some(residual) = residual {
            output += residual;
        }
        match self.activation {
            Some(activation) => activation.apply(output),
            None => output,
        }
    }

    /// The same in the CPU's kernels, where there are some for it.
    fn fused(&self, input: &Tensor, residual: Option<&Tensor>, pass: &Pass) -> Option<Tensor> {
        let curve = self.activation.map_or(Some(Curve::Identity), Activation::curve)?;
        if !host_kernels::applies(input) || runtime::is_mixed(input.device()) {
            return None;
        }
        if self.norm.is_training(pass) {
            return self.norm.fused(&self.conv.forward(input), residual, curve);
        }
        let (scale, shift) = self.norm.as_affine();
        let sources: Vec<_> =
            [input, &self.conv.weight, &scale, &shift].into_iter().chain(residual).collect();
        (!needs_gradient(&sources))
            .then(|| activate_in_place(self.conv.forward(input), [&scale, &shift], residual, curve))
    }
}

impl Layer for ConvNormAct {
    fn forward(&self, input: &Tensor, pass: &Pass) -> Tensor {
        self.forward_adding(input, None, pass)
    }
}

//! The fully connected layer.

use host_kernels::Convolution;
use tch::Tensor;

use super::{as_maps, as_pixels};
use crate::{Init, Scope, runtime};

/// With fewer rows, laying the weights out for the CPU's kernel costs more than it gains.
const LEAST_ROWS: usize = 128;

/// An affine map of the last axis.
#[derive(Debug)]
pub struct Linear {
    pub(crate) weight: Tensor,
    pub(crate) bias: Tensor,
}

impl Linear {
    /// A layer that starts as PyTorch's does: weights and biases uniform within ±1/√inputs.
    pub fn new(scope: &Scope, inputs: usize, outputs: usize) -> Self {
        let init = Init::Uniform { bound: 1.0 / (inputs as f64).sqrt() };
        Self::create(scope, &[outputs, inputs], init, init)
    }

    /// A layer with these starting weights and a zero bias.
    pub fn with_init(scope: &Scope, inputs: usize, outputs: usize, init: Init) -> Self {
        Self::create(scope, &[outputs, inputs], init, Init::Constant(0.0))
    }

    /// The same, for checkpoints that store the layer as a 1×1 convolution.
    pub(crate) fn pointwise(scope: &Scope, inputs: usize, outputs: usize, init: Init) -> Self {
        Self::create(scope, &[outputs, inputs, 1, 1], init, Init::Constant(0.0))
    }

    fn create(scope: &Scope, shape: &[usize], weight: Init, bias: Init) -> Self {
        Self {
            weight: scope.weight("weight", shape, weight),
            bias: scope.weight("bias", &shape[..1], bias),
        }
    }

    /// Applies the layer.
    pub fn forward(&self, input: &Tensor) -> Tensor {
        let (weight, mut size) = (self.weight.flatten(1, -1), input.size());
        let [outputs, inputs] = [0, 1].map(|axis| weight.size()[axis]);
        let is_large = size.pop() == Some(inputs) && input.numel() >= LEAST_ROWS * inputs as usize;
        if !(is_large && runtime::takes_kernels(input)) {
            return input.linear(&weight, Some(&self.bias));
        }
        let maps = as_maps(&input.reshape([1, 1, -1, inputs]));
        let product = Convolution::Pointwise.apply(&maps, &weight.view([outputs, inputs, 1, 1]));
        size.push(outputs);
        as_pixels(&product).reshape(size) + &self.bias
    }

    /// Whether [`Parameters::train_only`](crate::Parameters::train_only) left this layer out.
    pub fn is_frozen(&self) -> bool {
        !self.weight.requires_grad()
    }
}

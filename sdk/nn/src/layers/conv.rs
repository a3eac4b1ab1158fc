//! Two-dimensional convolution.

use host_kernels::{Convolution, Grouped};
use tch::Tensor;

use crate::{Init, Scope, runtime};

/// The zeros added around a convolution's input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Padding {
    /// Half the kernel on every side.
    Symmetric,
    /// TensorFlow's rule: as little as gives ⌈size / stride⌉ outputs, any odd pixel at the end.
    Same,
    /// None.
    Valid,
}

/// The geometry of a convolution with a square kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ConvShape {
    inputs: usize,
    outputs: usize,
    kernel: usize,
    stride: usize,
    groups: usize,
    padding: Padding,
}

impl ConvShape {
    /// A dense convolution with stride 1 and symmetric padding.
    pub fn new(inputs: usize, outputs: usize, kernel: usize) -> Self {
        Self { inputs, outputs, kernel, stride: 1, groups: 1, padding: Padding::Symmetric }
    }

    /// A convolution of each channel by itself.
    pub fn depthwise(channels: usize, kernel: usize) -> Self {
        Self::new(channels, channels, kernel).groups(channels)
    }

    /// A projection of square patches that do not overlap.
    pub fn patches(inputs: usize, outputs: usize, side: usize) -> Self {
        Self::new(inputs, outputs, side).stride(side).padding(Padding::Valid)
    }

    /// Sets the stride.
    pub fn stride(self, stride: usize) -> Self {
        Self { stride, ..self }
    }

    /// Sets the number of channel groups.
    pub fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// Sets the padding.
    pub fn padding(self, padding: Padding) -> Self {
        Self { padding, ..self }
    }

    /// The channels of the result.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// The zeros before and after an axis of this size.
    fn margins(&self, size: i64) -> [i64; 2] {
        let (kernel, stride) = (self.kernel as i64, self.stride as i64);
        match self.padding {
            Padding::Symmetric => [kernel / 2; 2],
            Padding::Same => {
                let total = ((size - 1) / stride * stride + kernel - size).max(0);
                [total / 2, total - total / 2]
            }
            Padding::Valid => [0, 0],
        }
    }

    /// The height and width of the result.
    pub(super) fn output_size(&self, size: [i64; 2]) -> [i64; 2] {
        size.map(|size| {
            let [before, after] = self.margins(size);
            (before + size + after - self.kernel as i64) / self.stride as i64 + 1
        })
    }

    /// The CPU's kernel for maps of this height and width, if there is one.
    pub(super) fn kernel_for(&self, size: [i64; 2]) -> Option<Convolution> {
        if (self.kernel, self.stride, self.groups) == (1, 1, 1) {
            return Some(Convolution::Pointwise);
        }
        let margins = size.map(|size| self.margins(size).map(|zeros| zeros as usize));
        let channels = [self.inputs, self.inputs / self.groups];
        let grouped = Grouped::new(channels, self.kernel, self.stride, margins);
        grouped.filter(|_| self.inputs == self.outputs).map(Convolution::Grouped)
    }

    pub(super) fn convolve(
        &self,
        input: &Tensor,
        weight: &Tensor,
        bias: Option<&Tensor>,
    ) -> Tensor {
        let size = [input.size()[2], input.size()[3]];
        if let Some(kernel) = self.kernel_for(size).filter(|_| runtime::takes_kernels(input)) {
            let mut output = kernel.apply(input, weight);
            bias.inspect(|bias| output += bias.view([-1, 1, 1]));
            return output;
        }
        let [[top, bottom], [left, right]] = size.map(|size| self.margins(size));
        // The convolution pads evenly for free; only an odd pixel costs a copy.
        let padded = (bottom > top || right > left)
            .then(|| input.constant_pad_nd([0, right - left, 0, bottom - top]));
        let (stride, groups) = ([self.stride as i64; 2], self.groups as i64);
        let input = padded.as_ref().unwrap_or(input);
        input.conv2d(weight, bias, stride, [top, left], [1, 1], groups)
    }
}

/// A convolution.
#[derive(Debug)]
pub struct Conv {
    pub(super) shape: ConvShape,
    pub(super) weight: Tensor,
    bias: Option<Tensor>,
}

impl Conv {
    /// One to put before a norm: no bias, and He's variance for its fan-out.
    pub fn new(scope: &Scope, shape: ConvShape) -> Self {
        let fan_out = shape.kernel * shape.kernel * shape.outputs / shape.groups;
        Self::unbiased(scope, shape, Init::uniform_with_std((2.0 / fan_out as f64).sqrt()))
    }

    /// One with a bias, which starts at zero.
    pub fn with_bias(scope: &Scope, shape: ConvShape, init: Init) -> Self {
        let bias = scope.weight("bias", &[shape.outputs], Init::Constant(0.0));
        Self { bias: Some(bias), ..Self::unbiased(scope, shape, init) }
    }

    fn unbiased(scope: &Scope, shape: ConvShape, init: Init) -> Self {
        let sizes = [shape.outputs, shape.inputs / shape.groups, shape.kernel, shape.kernel];
        Self { shape, weight: scope.weight("weight", &sizes, init), bias: None }
    }

    /// Convolves N×C×H×W maps.
    pub fn forward(&self, maps: &Tensor) -> Tensor {
        self.shape.convolve(maps, &self.weight, self.bias.as_ref())
    }
}

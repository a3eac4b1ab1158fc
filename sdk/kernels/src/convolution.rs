//! The convolutions that have kernels here.

use tch::Tensor;

use crate::backward::{Backward, Gradients};
use crate::bridge::{Draft, Maps, differentiable};
use crate::region::{Part, Sink, Source};
use crate::{Grouped, pointwise};

/// A kind of convolution, without a bias.
#[derive(Debug, Clone, Copy)]
pub enum Convolution {
    /// 1×1 and dense, with stride 1: a matrix product.
    Pointwise,
    /// Within small groups of channels, or each channel by itself.
    Grouped(Grouped),
}

impl Convolution {
    /// Convolves N×C×H×W maps with a kernel of PyTorch's shape.
    pub fn apply(self, maps: &Tensor, weight: &Tensor) -> Tensor {
        let (input, kernel) = (Maps::of(maps), Maps::of(weight));
        let output = self.forward(&input, &kernel, &|_, _, _| {}).0.finish();
        differentiable(output.into_tensor(), &[maps, weight], move |gradient| {
            let (gradient, sink) = (&Maps::of(gradient), &|_: &mut [f32], _: &_, _: &mut _| {});
            let Gradients { input, weight, .. } =
                self.backward(Backward { input: &input, weight: &kernel, gradient, sink });
            vec![Some(input.into_tensor()), Some(weight.into_tensor())]
        })
    }

    pub(crate) fn forward(
        self,
        input: &dyn Source,
        weight: &Maps,
        sink: Sink<'_>,
    ) -> (Draft, Vec<Part>) {
        let channels = input.shape()[3];
        let expected = match self {
            Self::Pointwise => [weight.shape()[0], 1, 1, channels],
            Self::Grouped(grouped) => grouped.kernel_shape(channels),
        };
        assert_eq!(weight.shape(), expected, "the kernel does not fit maps of {channels} channels");
        match self {
            Self::Pointwise => pointwise::forward(input, weight, sink),
            Self::Grouped(grouped) => grouped.forward(input, weight, sink),
        }
    }

    pub(crate) fn backward(self, pass: Backward<'_>) -> Gradients {
        match self {
            Self::Pointwise => pointwise::backward(pass),
            Self::Grouped(grouped) => grouped.backward(pass),
        }
    }
}

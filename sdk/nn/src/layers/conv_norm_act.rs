//! Convolution, batch norm, activation, gate and residual as one operation.

use host_kernels::{Chain, Convolution, Curve, Link, needs_gradient};
use tch::Tensor;

use super::{Activation, BatchNorm, Conv, ConvShape, Layer, SqueezeExcite};
use crate::{Pass, Scope, runtime};

/// `gate(activation(norm(conv(input))))`, where the activation and the gate are optional. Given a
/// residual, it is `activation(gate(norm(conv(input))) + residual)`.
#[derive(Debug)]
pub struct ConvNormAct {
    conv: Conv,
    norm: BatchNorm,
    activation: Option<Activation>,
    gate: Option<SqueezeExcite>,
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
        Self { conv: Conv::new(scope, shape), norm, activation, gate: None }
    }

    /// Adds a gate.
    pub fn gated(self, gate: SqueezeExcite) -> Self {
        Self { gate: Some(gate), ..self }
    }

    /// Applies the layer, adding the residual before the activation.
    pub fn forward_adding(&self, input: &Tensor, residual: Option<&Tensor>, pass: &Pass) -> Tensor {
        Self::in_turn(std::slice::from_ref(self), input, residual, pass)
    }

    /// Applies layers one after the other, the last with the residual. On a CPU this is faster than
    /// separate calls and keeps about half as much, since no value in between is written to memory.
    pub fn in_turn(
        mut layers: &[Self],
        input: &Tensor,
        residual: Option<&Tensor>,
        pass: &Pass,
    ) -> Tensor {
        let mut maps = input.shallow_clone();
        while let [first, rest @ ..] = layers {
            (maps, layers) = Self::fused(layers, &maps, residual, pass).unwrap_or_else(|| {
                (first.plain(&maps, residual.filter(|_| rest.is_empty()), pass), rest)
            });
        }
        maps
    }

    /// The reference form.
    fn plain(&self, input: &Tensor, residual: Option<&Tensor>, pass: &Pass) -> Tensor {
        let normed = if self.norm.is_training(pass) {
            self.norm.forward(&self.conv.forward(input), pass)
        } else {
            // Fixed statistics fold into the kernel, which saves a sweep over the maps.
            let (scale, shift) = self.norm.as_affine();
            let kernel = &self.conv.weight * scale.view([-1, 1, 1, 1]);
            self.conv.shape.convolve(input, &kernel, Some(&shift))
        };
        let activate = |maps| self.activation.iter().fold(maps, |maps, it| it.apply(maps));
        let gate = |maps| self.gate.iter().fold(maps, |maps, it| it.forward(maps));
        match residual {
            Some(residual) => activate(gate(normed).g_add_(residual)),
            None => gate(activate(normed)),
        }
    }

    /// Runs as many layers as one chain of the CPU's kernels can take, and returns the others.
    fn fused<'a>(
        layers: &'a [Self],
        input: &Tensor,
        residual: Option<&Tensor>,
        pass: &Pass,
    ) -> Option<(Tensor, &'a [Self])> {
        if !runtime::takes_kernels(input) {
            return None;
        }
        let (first, (images, _, height, width)) = (&layers[0], input.size4().ok()?);
        let (is_training, mut size) = (first.norm.is_training(pass), [height, width]);
        let mut links = Vec::new();
        for layer in layers.iter().take_while(|it| it.norm.is_training(pass) == is_training) {
            let kernel = layer.conv.shape.kernel_for(size);
            size = layer.conv.shape.output_size(size);
            let has_spread = !is_training || images * size[0] * size[1] > 1;
            let fits = has_spread && (kernel.is_some() || links.is_empty());
            let Some(link) = layer.link(kernel).filter(|_| fits) else { break };
            links.push(link);
        }
        let (rest, last) = (&layers[links.len()..], links.last_mut()?);
        let residual = residual.filter(|_| rest.is_empty());
        let shape = [images, last.norm.weight.size()[0], size[0], size[1]];
        if residual.is_some_and(|it| it.size() != shape || !host_kernels::applies(it)) {
            return None;
        }
        let residual = residual.map(|it| (it, std::mem::replace(&mut last.curve, Curve::Identity)));
        let chain = Chain { links, residual };

        // The kernels have no backward pass through fixed statistics.
        let sources = [chain.sources(), vec![input, &first.conv.weight]].concat();
        if !is_training && needs_gradient(&sources) {
            return None;
        }
        let input = match chain.links[0].convolution {
            Some(_) => input.shallow_clone(),
            None => first.conv.forward(input),
        };
        Some((if is_training { chain.train(&input) } else { chain.infer(input) }, rest))
    }

    /// `None` if the kernels lack its activation.
    fn link(&self, kernel: Option<Convolution>) -> Option<Link<'_>> {
        Some(Link {
            convolution: kernel.map(|kind| (kind, &self.conv.weight)),
            norm: self.norm.for_kernels(),
            curve: self.activation.map_or(Some(Curve::Identity), Activation::curve)?,
            gate: self.gate.as_ref().map(SqueezeExcite::for_kernels),
        })
    }
}

impl Layer for ConvNormAct {
    fn forward(&self, input: &Tensor, pass: &Pass) -> Tensor {
        self.forward_adding(input, None, pass)
    }
}

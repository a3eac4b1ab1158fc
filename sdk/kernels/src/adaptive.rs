//! The step of Adam and its kin in one sweep.

use tch::Tensor;

use crate::bridge::{edit_alike, in_parallel};
use crate::width::vectorized;

const JOB: usize = 1 << 15;

/// `weight = weight * keep - size * first / clamp(√second + epsilon)`, once the moments have moved.
#[derive(Debug, Clone, Copy)]
pub struct AdaptiveStep {
    /// This multiple of the weight is added to its gradient.
    pub penalty: f64,
    /// The share of the weight that decoupled decay leaves.
    pub keep: f64,
    /// What the two running means keep.
    pub betas: [f64; 2],
    /// Added to the divisor.
    pub epsilon: f64,
    /// The least and the largest divisor.
    pub bounds: [f64; 2],
    /// The length of the step.
    pub size: f64,
}

impl AdaptiveStep {
    /// Takes the step, and returns false instead if the tensors are not the kernels' kind.
    #[must_use]
    pub fn apply(&self, weight: &Tensor, gradient: &Tensor, [first, second]: [&Tensor; 2]) -> bool {
        let sweep = |[weight, gradient, first, second]: [&mut [f32]; 4]| {
            let moments = first.chunks_mut(JOB).zip(second.chunks_mut(JOB));
            in_parallel(
                weight.chunks_mut(JOB).zip(gradient.chunks(JOB)).zip(moments),
                |((weight, gradient), (first, second))| {
                    vectorized!(|_simd| update(self, weight, gradient, first, second));
                },
            );
        };
        // SAFETY: no slice outlives a kernel's call, and the sweep uses only those that it is given.
        #[expect(unsafe_code)]
        unsafe {
            edit_alike([weight, gradient, first, second], sweep)
        }
    }
}

#[inline(always)]
fn update(
    step: &AdaptiveStep,
    weights: &mut [f32],
    gradients: &[f32],
    first: &mut [f32],
    second: &mut [f32],
) {
    let [penalty, keep, epsilon, size] =
        [step.penalty, step.keep, step.epsilon, step.size].map(|it| it as f32);
    let (fresh, [least, most]) =
        (step.betas.map(|beta| (1.0 - beta) as f32), step.bounds.map(|it| it as f32));
    for (((weight, gradient), first), second) in
        weights.iter_mut().zip(gradients).zip(first).zip(second)
    {
        let gradient = weight.mul_add(penalty, *gradient);
        *first = (gradient - *first).mul_add(fresh[0], *first);
        *second = gradient.mul_add(gradient, -*second).mul_add(fresh[1], *second);
        let divisor = second.sqrt() + epsilon;
        let divisor = if divisor < least { least } else { divisor };
        let divisor = if divisor > most { most } else { divisor };
        *weight = (*first / divisor).mul_add(-size, *weight * keep);
    }
}

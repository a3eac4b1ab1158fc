//! Loss scaling, which keeps small gradients from vanishing in float16.

use serde::{Deserialize, Serialize};
use tch::Tensor;

use crate::Optimizer;

const FIRST_FACTOR: f32 = 65536.0;
const FINITE_STEPS_TO_DOUBLE: u32 = 2000;

/// Multiplies the loss by a power of two that is as large as the gradients allow.
///
/// A step is [`scale`](Self::scale) and a backward pass for each part of the batch, then one
/// [`unscale`](Self::unscale), and only then clipping and the optimizer's step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LossScaler {
    factor: f32,
    finite_steps: u32,
}

impl Default for LossScaler {
    fn default() -> Self {
        Self { factor: FIRST_FACTOR, finite_steps: 0 }
    }
}

impl LossScaler {
    /// The loss to run the backward pass from.
    pub fn scale(&self, loss: &Tensor) -> Tensor {
        loss * f64::from(self.factor)
    }

    /// Divides the factor out of the gradients and adapts it. Waits for the device, once.
    ///
    /// Returns false if a gradient is not finite: the optimizer must then skip this step.
    #[must_use]
    pub fn unscale(&mut self, optimizer: &Optimizer) -> bool {
        let _no_grad = tch::no_grad_guard();
        let mut peaks = Vec::new();
        for mut gradient in optimizer.gradients() {
            gradient *= f64::from(self.factor).recip();
            peaks.push(gradient.norm_scalaropt_dim(f64::INFINITY, [0_i64; 0], false));
        }
        let finite =
            peaks.is_empty() || Tensor::stack(&peaks, 0).max().double_value(&[]).is_finite();
        self.adapt(finite);
        finite
    }

    fn adapt(&mut self, finite: bool) {
        self.finite_steps += 1;
        if finite && self.finite_steps < FINITE_STEPS_TO_DOUBLE {
            return;
        }
        self.finite_steps = 0;
        let factor = self.factor * if finite { 2.0 } else { 0.5 };
        // There would be no way back from zero or infinity.
        if factor.is_normal() {
            self.factor = factor;
        }
    }
}

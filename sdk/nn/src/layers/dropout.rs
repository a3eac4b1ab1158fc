//! Dropout.

use tch::Tensor;

use super::Layer;
use crate::{Pass, Scope};

/// In training, zeroes values at random and scales the rest up. The mask depends on the pass's
/// seed and the scope's name, and is the same on every device.
#[derive(Debug)]
pub struct Dropout {
    name: String,
    rate: f64,
}

impl Dropout {
    /// Drops this fraction of the values, from 0 to below 1.
    pub fn new(scope: &Scope, rate: f64) -> Self {
        Self { name: scope.path("dropout"), rate }
    }
}

impl Layer for Dropout {
    fn forward(&self, input: &Tensor, pass: &Pass) -> Tensor {
        let Some(mut draws) = pass.draws(&self.name).filter(|_| self.rate > 0.0) else {
            return input.shallow_clone();
        };
        let kept = (1.0 / (1.0 - self.rate)) as f32;
        let factor = |_| if draws.chance(self.rate) { 0.0 } else { kept };
        let mask: Vec<f32> = (0..input.numel()).map(factor).collect();
        let mask = Tensor::from_slice(&mask).to_device(input.device());
        input * mask.to_kind(input.kind()).view_as(input)
    }
}

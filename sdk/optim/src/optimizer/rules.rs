//! One step of one parameter, for each optimizer. No rule allocates anything of a weight's size.

use std::collections::BTreeMap;

use tch::Tensor;

use super::projection::Projection;
use super::{OptimizerConfig, Slot};

/// The numbers of one step, as tensors on the parameters' device.
///
/// tch leaves out the scalar factor of libtorch's `add` and `addcmul`. With the factor as a tensor,
/// `a + factor·b` is still one pass.
#[derive(Default)]
pub struct Constants(BTreeMap<u64, Tensor>);

impl Constants {
    fn get(&mut self, value: f64, like: &Tensor) -> &Tensor {
        let make = || Tensor::scalar_tensor(value, (like.kind(), like.device()));
        self.0.entry(value.to_bits()).or_insert_with(make)
    }
}

/// A parameter's step in the making. The slot's step count already includes it.
pub struct Update<'a> {
    pub slot: &'a mut Slot,
    pub gradient: Tensor,
    pub rate: f64,
    pub constants: &'a mut Constants,
}

impl Update<'_> {
    pub fn apply(mut self, config: &OptimizerConfig, base_rate: f64) {
        match *config {
            OptimizerConfig::Sgd { momentum, decay } => {
                self.penalize(decay);
                self.nesterov(momentum);
            }
            OptimizerConfig::Adam { betas, epsilon, decay } => {
                self.penalize(decay);
                let (direction, size) = self.adam(betas, epsilon);
                self.descend(&direction, size);
            }
            OptimizerConfig::AdamW { betas, epsilon, decay } => {
                self.shrink(decay);
                let (direction, size) = self.adam(betas, epsilon);
                self.descend(&direction, size);
            }
            OptimizerConfig::AdamP { betas, epsilon, decay, delta, decay_ratio } => {
                let (direction, size) = self.adam(betas, epsilon);
                if self.slot.weight.dim() > 1 {
                    let Slot { weight, scratch: [_, spare], .. } = &mut *self.slot;
                    let projection =
                        Projection::find(weight, &self.gradient, &direction, spare, delta, epsilon);
                    // Decay and the projected-out part both lie along the weight: one pass.
                    let decay = (projection.applies * (decay_ratio - 1.0) + 1.0) * decay;
                    let growth = projection.along_weight * size - decay * self.rate;
                    let _ = weight.addcmul_out(weight, weight, &growth);
                } else {
                    self.shrink(decay);
                }
                self.descend(&direction, size);
            }
            OptimizerConfig::RAdam { betas, epsilon, decay } => {
                self.shrink(decay);
                self.rectified_adam(betas, epsilon);
            }
            OptimizerConfig::AdaBound { betas, epsilon, decay, final_rate, gamma } => {
                self.penalize(decay);
                self.bounded_adam(betas, epsilon, final_rate / base_rate, gamma);
            }
        }
    }

    fn nesterov(&mut self, momentum: f64) {
        let Slot { first_moment: velocity, scratch: [work, _], .. } = &*self.slot;
        let momentum = self.constants.get(momentum, velocity);
        let _ = self.gradient.addcmul_out(velocity, velocity, momentum);
        let direction = self.gradient.addcmul_out(work, velocity, momentum);
        self.descend(&direction, self.rate);
    }

    /// Adam's direction, and the size of the step along it.
    fn adam(&mut self, betas: [f64; 2], epsilon: f64) -> (Tensor, f64) {
        let [first, second] = self.bias_corrections(betas);
        let mut divisor = self.track_moments(betas);
        divisor += epsilon * second.sqrt();
        (self.mean_over(&divisor), self.rate * second.sqrt() / first)
    }

    fn rectified_adam(&mut self, betas: [f64; 2], epsilon: f64) {
        let [first, second] = self.bias_corrections(betas);
        let mut divisor = self.track_moments(betas);
        // The length of the plain average that has the running mean's variance, and its limit.
        let limit = 2.0 / (1.0 - betas[1]) - 1.0;
        let length = limit - 2.0 * self.slot.steps as f64 * (1.0 - second) / second;
        if length > 5.0 {
            let precision = |length: f64| (length - 4.0) * (length - 2.0) / length;
            let rectifier = (precision(length) / precision(limit)).sqrt();
            divisor += epsilon;
            let size = self.rate * rectifier * second.sqrt() / first;
            self.descend(&self.mean_over(&divisor), size);
        } else {
            self.descend(&self.slot.first_moment.shallow_clone(), self.rate / first);
        }
    }

    /// `final_ratio` is the value that the bounds close in on, as a multiple of the rate.
    fn bounded_adam(&mut self, betas: [f64; 2], epsilon: f64, final_ratio: f64, gamma: f64) {
        let [first, second] = self.bias_corrections(betas);
        let correction = second.sqrt() / first;
        let mut divisor = self.track_moments(betas);
        divisor += epsilon;
        // Bounding the divisor bounds the quotient, and holds at a rate of 0 too.
        let center = correction / final_ratio;
        let spread = 1.0 + 1.0 / (gamma * self.slot.steps as f64);
        let _ = divisor.clamp_(center / spread, center * spread);
        self.descend(&self.mean_over(&divisor), self.rate * correction);
    }

    /// Adds the gradient of an L2 penalty, leaving the parameter's own gradient as it is.
    fn penalize(&mut self, decay: f64) {
        if decay != 0.0 {
            let Slot { weight, scratch: [work, _], .. } = &*self.slot;
            let decay = self.constants.get(decay, weight);
            self.gradient = self.gradient.addcmul_out(work, weight, decay);
        }
    }

    /// Applies decoupled decay.
    fn shrink(&mut self, decay: f64) {
        if decay != 0.0 {
            self.slot.weight *= 1.0 - self.rate * decay;
        }
    }

    /// Updates both running means, and returns the root of the second in the first scratch tensor.
    fn track_moments(&mut self, betas: [f64; 2]) -> Tensor {
        let Slot { first_moment, second_moment, scratch: [work, _], .. } = &mut *self.slot;
        let second_moment = second_moment.as_mut().expect("only SGD has no second moment");
        let _ = first_moment.lerp_(&self.gradient, 1.0 - betas[0]);
        let square = self.gradient.mul_out(work, &self.gradient);
        second_moment.lerp_(&square, 1.0 - betas[1]).sqrt_out(work)
    }

    /// The share of each running mean that no longer stems from its start at 0.
    fn bias_corrections(&self, betas: [f64; 2]) -> [f64; 2] {
        betas.map(|beta| 1.0 - libm::pow(beta, self.slot.steps as f64))
    }

    /// The gradient's running mean divided by `divisor`, which it overwrites.
    fn mean_over(&self, divisor: &Tensor) -> Tensor {
        self.slot.first_moment.div_out(divisor, divisor)
    }

    fn descend(&mut self, direction: &Tensor, size: f64) {
        let factor = self.constants.get(-size, direction);
        let _ = self.slot.weight.addcmul_(direction, factor);
    }
}

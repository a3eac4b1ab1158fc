//! Optimizers whose state can be saved. libtorch's own keep theirs out of reach of tch.

mod config;
mod projection;
mod rules;

use tch::{COptimizer, Tensor};

pub use config::OptimizerConfig;
use rules::{Constants, Update};

use crate::{Named, state};

/// Updates a set of parameters in place from their gradients.
pub struct Optimizer {
    config: OptimizerConfig,
    base_rate: f64,
    slots: Vec<Slot>,
    /// Never steps: its `zero_grad` is the one way in tch to drop a gradient rather than zero it.
    gradient_dropper: COptimizer,
}

/// A parameter and what the optimizer remembers of it. All tensors have the parameter's layout.
struct Slot {
    name: String,
    weight: Tensor,
    steps: i64,
    /// SGD's velocity, or the running mean of the gradient.
    first_moment: Tensor,
    /// The running mean of the gradient's square. SGD has none.
    second_moment: Option<Tensor>,
    /// Room for intermediate values, in memory that all slots share.
    scratch: [Tensor; 2],
}

impl Optimizer {
    /// An optimizer of parameters that have one float type and one device.
    ///
    /// `base_rate` is the schedule's peak, to which AdaBound's `final_rate` belongs.
    pub fn new(config: &OptimizerConfig, parameters: Named, base_rate: f64) -> Self {
        let tensors = || parameters.iter().map(|(_, weight)| weight);
        let gradient_dropper = COptimizer::sgd(0.0, 0.0, 0.0, 0.0, false)
            .and_then(|mut dropper| {
                tensors().try_for_each(|weight| dropper.add_parameters(weight, 0))?;
                Ok(dropper)
            })
            .expect("libtorch takes any tensor as a parameter of plain SGD");
        let slots = match tensors().max_by_key(|weight| weight.numel()) {
            None => Vec::new(),
            Some(largest) => {
                let scratch = [largest.empty_like(), largest.empty_like()];
                let slot = |(name, weight)| Slot::new(config, name, weight, &scratch);
                parameters.into_iter().map(slot).collect()
            }
        };
        Self { config: config.clone(), base_rate, slots, gradient_dropper }
    }

    /// Updates every parameter that has a gradient. The others' state and step counts stand still.
    pub fn step(&mut self, rate: f64) {
        let _no_grad = tch::no_grad_guard();
        let mut constants = Constants::default();
        for slot in &mut self.slots {
            if let Some(gradient) = slot.gradient() {
                slot.steps += 1;
                Update { slot, gradient, rate, constants: &mut constants }
                    .apply(&self.config, self.base_rate);
            }
        }
    }

    /// Drops the gradients, so that a parameter which the next batch does not use has none.
    pub fn zero_grad(&mut self) {
        self.gradient_dropper.zero_grad().expect("dropping a gradient cannot fail");
    }

    /// Scales the gradients down, if need be, so that their joint L2 norm is at most `max_norm`.
    pub fn clip_gradients(&mut self, max_norm: f64) {
        let _no_grad = tch::no_grad_guard();
        let norms: Vec<_> = self.gradients().map(|gradient| gradient.norm()).collect();
        if norms.is_empty() {
            return;
        }
        let norm = Tensor::stack(&norms, 0).norm();
        let factor = ((norm + 1e-6).reciprocal() * max_norm).clamp_max(1.0);
        for mut gradient in self.gradients() {
            gradient *= &factor;
        }
    }

    /// Copies of all that the optimizer remembers, under names that do not depend on the steps taken.
    ///
    /// Each parameter has `NAME.steps` (an int64 scalar on the CPU), `NAME.first_moment` and,
    /// except under SGD, `NAME.second_moment`.
    pub fn state(&self) -> Named {
        state::snapshot(&self.live_state(&self.step_counts()))
    }

    /// Continues from a [`state`](Self::state), bit for bit. One that does not fit changes nothing.
    pub fn restore(&mut self, state: &[(String, Tensor)]) -> Result<(), String> {
        let step_counts = self.step_counts();
        state::restore(&mut self.live_state(&step_counts), state)?;
        for (slot, steps) in self.slots.iter_mut().zip(step_counts) {
            slot.steps = steps.int64_value(&[]);
        }
        Ok(())
    }

    pub(crate) fn gradients(&self) -> impl Iterator<Item = Tensor> {
        self.slots.iter().filter_map(Slot::gradient)
    }

    fn step_counts(&self) -> Vec<Tensor> {
        self.slots.iter().map(|slot| Tensor::from(slot.steps)).collect()
    }

    /// The state's own tensors, not copies.
    fn live_state(&self, step_counts: &[Tensor]) -> Named {
        let mut state = Named::new();
        for (slot, steps) in self.slots.iter().zip(step_counts) {
            let mut add = |part: &str, tensor: &Tensor| {
                state.push((format!("{}.{part}", slot.name), tensor.shallow_clone()));
            };
            add("steps", steps);
            add("first_moment", &slot.first_moment);
            if let Some(second_moment) = &slot.second_moment {
                add("second_moment", second_moment);
            }
        }
        state
    }
}

impl Slot {
    fn new(config: &OptimizerConfig, name: String, weight: Tensor, scratch: &[Tensor; 2]) -> Self {
        let first_moment = weight.zeros_like();
        let adaptive = !matches!(config, OptimizerConfig::Sgd { .. });
        let view = |memory: &Tensor| memory.as_strided(weight.size(), first_moment.stride(), 0);
        Self {
            name,
            steps: 0,
            second_moment: adaptive.then(|| weight.zeros_like()),
            scratch: scratch.each_ref().map(view),
            first_moment,
            weight,
        }
    }

    fn gradient(&self) -> Option<Tensor> {
        Some(self.weight.grad()).filter(Tensor::defined)
    }
}

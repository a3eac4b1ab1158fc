//! The mode of a forward pass.

use host_random::{Draws, Seed};

/// Says whether a forward pass trains, and if so where its randomness comes from.
#[derive(Debug, Clone, Copy)]
pub struct Pass(Option<Seed>);

impl Pass {
    /// A training step. Give each step its own seed.
    pub fn training(seed: Seed) -> Self {
        Self(Some(seed))
    }

    /// Nothing is random, and norms use their running statistics.
    pub fn evaluation() -> Self {
        Self(None)
    }

    /// Whether this is a training step.
    pub fn is_training(&self) -> bool {
        self.0.is_some()
    }

    /// The draws of the layer with this name, which no other layer affects. `None` in evaluation.
    pub fn draws(&self, layer: &str) -> Option<Draws> {
        self.0.map(|seed| seed.with(layer).draws())
    }
}

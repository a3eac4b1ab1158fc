//! The mode of a forward pass.

mod tape;

use host_random::{Draws, Seed};
use tch::{Device, Tensor};

pub use self::tape::Tape;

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

    /// The tensor that `draw` makes on the CPU from the layer's [draws](Self::draws), on the device.
    /// Its shape must not depend on them. `None` in evaluation.
    pub fn drawn(
        &self,
        layer: &str,
        device: Device,
        draw: impl Fn(Draws) -> Tensor + 'static,
    ) -> Option<Tensor> {
        let layer = layer.to_owned();
        let draw = move |pass: &Self| draw(pass.unnoticed_draws(&layer).expect("a training pass"));
        self.is_training().then(|| tape::tensor(self, device, Box::new(draw)))
    }

    /// The draws of the layer with this name, which no other layer affects. `None` in evaluation.
    ///
    /// A network that takes them is never replayed as a graph, so prefer [`drawn`](Self::drawn).
    pub fn draws(&self, layer: &str) -> Option<Draws> {
        self.unnoticed_draws(layer).inspect(|_| tape::abandon_recording())
    }

    /// For a layer whose choices each get a graph of their own.
    pub(crate) fn unnoticed_draws(&self, layer: &str) -> Option<Draws> {
        self.0.map(|seed| seed.with(layer).draws())
    }
}

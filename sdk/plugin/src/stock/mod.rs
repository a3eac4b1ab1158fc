//! Ready-made implementations of the traits, for what most solutions do.

mod blend;
mod classifier;
mod loss;

pub use self::blend::Blend;
pub use self::loss::{Trains, weighted_loss};

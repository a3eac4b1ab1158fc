//! Fused float32 CPU kernels on channels-last tensors, with their gradients.
//!
//! A [`Chain`] runs a block of a network. Only the convolutions' own outputs reach memory: a norm,
//! an activation and a gate are applied as the next convolution reads, and again in the backward
//! pass, and their sums are taken while an output is still in the cache.
//!
//! Each kernel has a reference form in plain tch, which its caller falls back on where [`applies`]
//! is false. Vector lanes hold different channels, and work is cut by shape alone. So no sum's
//! order, and no bit of a result, depends on the number of threads or on the width of the vectors.
#![expect(clippy::inline_always, reason = "helpers must take their callers' vector width")]

mod adaptive;
mod backward;
mod bridge;
mod chain;
mod convolution;
mod curve;
mod grouped;
mod lanes;
mod pack;
mod pointwise;
mod region;
mod run;
mod scratch;
mod tiles;
mod width;

pub use adaptive::AdaptiveStep;
pub use bridge::{applies, needs_gradient};
pub use chain::{Chain, Gate, Link, Norm};
pub use convolution::Convolution;
pub use curve::Curve;
pub use grouped::Grouped;

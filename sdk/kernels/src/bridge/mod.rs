//! All that touches libtorch's memory, threads and graph directly. Outside it, only `run` and the two
//! calls of [`edit_alike`] are unsafe.

mod autograd;
mod memory;
mod pool;
mod product;

pub use self::autograd::{differentiable, needs_gradient};
pub use self::memory::{Draft, Maps, Shape, applies, edit_alike, prefetch, values};
pub use self::pool::in_parallel;
pub use self::product::{Matrix, multiply};

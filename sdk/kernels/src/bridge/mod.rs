//! All that touches libtorch's memory, threads and graph directly. The kernels themselves are safe.

mod autograd;
mod memory;
mod pool;

pub use self::autograd::{differentiable, needs_gradient};
pub use self::memory::{Maps, applies, edit_alike, values};
pub use self::pool::in_parallel;

//! Fused float32 CPU kernels on channels-last tensors, with their gradients.
//!
//! Each has a reference form in plain tch, which its caller falls back on where [`applies`] is false.
//! Vector lanes hold different channels, and work is cut by shape alone. So no sum's order, and no
//! bit of a result, depends on the number of threads or on the width of the vectors.

mod adaptive;
mod bridge;
mod curve;
mod depthwise;
mod gate;
mod norm;
mod sweep;

pub use adaptive::AdaptiveStep;
pub use bridge::{applies, needs_gradient};
pub use curve::Curve;
pub use depthwise::Depthwise;
pub use gate::gated;
pub use norm::{Statistics, activate_in_place, normalize};

/// Compiles a function once more for each wider instruction set, and picks one at run time.
macro_rules! vectorized {
    ($(#[$note:meta])* $visible:vis fn $($rest:tt)*) => {
        $(#[$note])*
        #[multiversion::multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+fma", "x86_64+avx2+fma"))]
        $visible fn $($rest)*
    };
}
use vectorized;

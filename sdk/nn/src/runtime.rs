//! What a network needs of libtorch. Its threads, streams and graphs are the engine's business.

pub use host_runtime::{Precision, autocast, build, instruction_set, upload};
pub(crate) use host_runtime::{full_kind, in_full_precision};
use tch::{Device, Tensor};

/// Whether the CPU's fused kernels can take this tensor, which no mixed precision is to narrow.
pub(crate) fn takes_kernels(input: &Tensor) -> bool {
    host_kernels::applies(input) && !host_runtime::is_autocasting(Device::Cpu)
}

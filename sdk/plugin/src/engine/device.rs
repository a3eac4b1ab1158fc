//! Readies the device of a task, and names all about it that decides the bits of a result.

use host_abi::{Compute, Digest, Numerics};
use host_nn::Precision;
use tch::{Device, Kind, Tensor};

use crate::{Failure, Result};

/// Cards before Ampere compute bfloat16 slowly, if at all.
const FIRST_WITH_BFLOAT16: (u32, u32) = (8, 0);

/// Runs a convolution, since a card can be visible and still have no kernels in this libtorch.
pub fn probe(compute: &Compute) -> Result<Numerics> {
    let (device, precision) = set_up(compute);
    let ones =
        |shape| host_runtime::upload(&Tensor::ones(shape, (Kind::Float, Device::Cpu)), device);
    let sum = ones([1, 8, 3, 3])
        .conv2d(&ones([1, 8, 3, 3]), None::<Tensor>, 1, 0, 1, 1)
        .double_value(&[0, 0, 0, 0]);
    if sum == 72.0 {
        Ok(numerics(compute, precision))
    } else {
        Err(Failure::task(format!("a convolution gave {sum} instead of 72")))
    }
}

/// The device, and the precision that suits it.
pub fn set_up(compute: &Compute) -> (Device, Precision) {
    host_runtime::configure(compute.threads);
    let host_abi::Device::Cuda { index, capability } = compute.device else {
        return (Device::Cpu, Precision::Float32);
    };
    host_runtime::select(Device::Cuda(index));
    let has_bfloat16 = capability >= FIRST_WITH_BFLOAT16;
    (Device::Cuda(index), if has_bfloat16 { Precision::Bfloat16 } else { Precision::Float16 })
}

pub fn numerics(compute: &Compute, precision: Precision) -> Numerics {
    Numerics {
        libtorch: Digest::of(host_runtime::build()),
        device: compute.model.clone(),
        instruction_set: match compute.device {
            host_abi::Device::Cpu => host_runtime::instruction_set(),
            host_abi::Device::Cuda { capability: (major, minor), .. } => {
                format!("sm_{major}{minor}")
            }
        },
        threads: compute.threads,
        precision: format!("{precision:?}").to_lowercase(),
        kernels: if compute.device == host_abi::Device::Cpu { "fused" } else { "reference" }
            .to_owned(),
    }
}

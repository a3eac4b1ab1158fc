//! Tensors' values as slices.
//!
//! As for libtorch's own kernels, no other thread may write to a tensor while one of ours reads it.
#![allow(unsafe_code)]

use std::slice;

use tch::kind::FLOAT_CPU;
use tch::{Device, Kind, Tensor};
use torch_sys::C_tensor;

use crate::width::WIDTH;

// The signature is that of shim.cpp.
unsafe extern "C" {
    fn host_kernels_is_alone(tensor: *const C_tensor) -> bool;
}

/// Whether the kernels can take this tensor: float32, not empty, and on a CPU with AVX2 or NEON.
pub fn applies(tensor: &Tensor) -> bool {
    let is_usual = tensor.kind() == Kind::Float && tensor.device() == Device::Cpu;
    is_usual && tensor.numel() > 0 && WIDTH.is_some()
}

/// A copy of a small tensor's values, in their logical order.
pub fn values(tensor: &Tensor) -> Vec<f32> {
    Vec::try_from(tensor.detach().reshape(-1)).expect("a float32 tensor")
}

/// Asks for `values[at]`, which need not exist, to be brought into the second-level cache.
#[inline(always)]
pub fn prefetch(values: &[f32], at: usize) {
    let address = values.as_ptr().wrapping_add(at);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint, and faults on no address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    let _ = address;
}

/// N, H, W and C.
pub type Shape = [usize; 4];

/// N×C×H×W values that lie in memory as N×H×W×C, outside the graph. Others may hold that memory
/// too, so it is only read.
pub struct Maps {
    /// N×H×W×C and contiguous.
    pixels: Tensor,
    start: *mut f32,
    shape: Shape,
}

// SAFETY: the pointer is the tensor's own, and a shared borrow only reads the values.
unsafe impl Send for Maps {}
// SAFETY: as above. libtorch counts references atomically.
unsafe impl Sync for Maps {}

impl Maps {
    /// Shares the tensor's memory if it is laid out so.
    pub fn of(tensor: &Tensor) -> Self {
        assert!(applies(tensor), "the kernels take float32 on the CPU");
        Self::holding(tensor.detach().permute([0, 2, 3, 1]).contiguous())
    }

    fn holding(pixels: Tensor) -> Self {
        let shape = <[i64; 4]>::try_from(pixels.size()).expect("four axes");
        assert!(!shape.contains(&0), "an empty tensor has no memory to point to");
        Self { start: pixels.data_ptr().cast(), shape: shape.map(|size| size as usize), pixels }
    }

    /// The same memory.
    pub fn share(&self) -> Self {
        Self { pixels: self.pixels.shallow_clone(), ..*self }
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn channels(&self) -> usize {
        self.shape[3]
    }

    /// The pixels of all images.
    pub fn pixels(&self) -> usize {
        self.shape[..3].iter().product()
    }

    pub fn values(&self) -> &[f32] {
        // SAFETY: the tensor is contiguous float32 on the CPU, and lives as long as the borrow.
        unsafe { slice::from_raw_parts(self.start, self.shape.iter().product()) }
    }

    /// As N×C×H×W, and no view in the eyes of the graph.
    pub fn into_tensor(self) -> Tensor {
        self.pixels.permute([0, 3, 1, 2]).detach()
    }
}

/// Maps whose memory nothing else can reach, and so the only ones that can be written.
pub struct Draft(Maps);

impl Draft {
    /// With whatever their memory held before.
    pub fn empty(shape: Shape) -> Self {
        Self(Maps::holding(Tensor::empty(shape.map(|size| size as i64), FLOAT_CPU)))
    }

    /// Room for so many values, which starts on a cache line.
    pub fn scratch(length: usize) -> Self {
        Self::empty([1, 1, 1, length])
    }

    /// Takes the tensor's memory if no other tensor holds it, and else a copy.
    pub fn of(tensor: Tensor) -> Self {
        // SAFETY: the tensor is alive for the call.
        let is_alone = unsafe { host_kernels_is_alone(tensor.as_ptr()) };
        let own = if is_alone { tensor } else { tensor.detach().copy() };
        Self(Maps::of(&own))
    }

    pub fn shape(&self) -> Shape {
        self.0.shape
    }

    pub fn values_mut(&mut self) -> &mut [f32] {
        // SAFETY: as in `Maps::values`. No other tensor has this memory, and the maps are never lent.
        unsafe { slice::from_raw_parts_mut(self.0.start, self.0.shape.iter().product()) }
    }

    pub fn finish(self) -> Maps {
        self.0
    }
}

/// Gives `edit` the values of different tensors, if all lie densely and alike in memory.
///
/// # Safety
/// No slice of these tensors' values may be alive, and `edit` must reach them in no other way.
pub unsafe fn edit_alike<const N: usize>(
    tensors: [&Tensor; N],
    edit: impl FnOnce([&mut [f32]; N]),
) -> bool {
    let layout = |tensor: &Tensor| {
        let axes = tensor.stride().into_iter().zip(tensor.size()).filter(|&(_, size)| size > 1);
        axes.collect::<Vec<_>>()
    };
    let (mut axes, length) = (layout(tensors[0]), tensors[0].numel());
    let are_alike = tensors.iter().all(|tensor| applies(tensor) && layout(tensor) == axes);
    axes.sort_unstable();
    let is_dense = axes
        .iter()
        .try_fold(1, |below, &(stride, size)| (stride == below).then_some(below * size))
        .is_some();
    let mut starts = tensors.map(|tensor| tensor.data_ptr().addr());
    starts.sort_unstable();
    let fits = are_alike
        && is_dense
        && starts.windows(2).all(|pair| pair[1] - pair[0] >= length * size_of::<f32>());
    if fits {
        // SAFETY: each is `length` float32 values on the CPU, no two overlap, and the caller
        // has no other slice of them.
        edit(
            tensors.map(|tensor| unsafe {
                slice::from_raw_parts_mut(tensor.data_ptr().cast(), length)
            }),
        );
    }
    fits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_takes_only_memory_that_no_other_tensor_holds() {
        let new = || Tensor::ones([2, 1, 3, 3], FLOAT_CPU);
        let alone = new();
        let address = alone.data_ptr().addr();
        assert_eq!(Draft::of(alone).values_mut().as_ptr().addr(), address);

        for share in [Tensor::shallow_clone, Tensor::detach, |it: &Tensor| it.narrow(0, 1, 1)] {
            let original = new();
            Draft::of(share(&original)).values_mut().fill(0.0);
            assert_eq!(original, new());

            let shared = share(&original);
            Draft::of(original).values_mut().fill(0.0);
            assert_eq!(shared, share(&new()));
        }
    }
}

//! Gives a kernel's output its place in libtorch's graph.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use tch::Tensor;
use torch_sys::C_tensor;

type Backward = unsafe extern "C" fn(*mut c_void, *mut C_tensor, *mut *mut C_tensor) -> bool;

// The signatures are those of shim.cpp.
unsafe extern "C" {
    safe fn host_kernels_records_gradients() -> bool;
    fn host_kernels_attach(
        output: *mut C_tensor,
        inputs: *const *const C_tensor,
        count: usize,
        closure: *mut c_void,
        backward: Backward,
        release: unsafe extern "C" fn(*mut c_void),
    );
}

type Gradients = dyn FnMut(&Tensor) -> Vec<Option<Tensor>> + Send;

struct Node {
    inputs: usize,
    backward: Box<Gradients>,
}

/// Whether what is computed from these tensors now will be asked for a gradient.
pub fn needs_gradient(inputs: &[&Tensor]) -> bool {
    host_kernels_records_gradients() && inputs.iter().any(|input| input.requires_grad())
}

/// `backward` turns the output's gradient into those of the inputs. It must not hold the output,
/// which would then never be freed. If an input has been overwritten by then, it is an error.
pub fn differentiable(
    mut output: Tensor,
    inputs: &[&Tensor],
    backward: impl FnMut(&Tensor) -> Vec<Option<Tensor>> + Send + 'static,
) -> Tensor {
    if needs_gradient(inputs) {
        let pointers: Vec<_> = inputs.iter().map(|input| input.as_ptr()).collect();
        let node =
            Box::into_raw(Box::new(Node { inputs: inputs.len(), backward: Box::new(backward) }));
        // SAFETY: the tensors are alive for the call, and the shim now owns the node.
        unsafe {
            host_kernels_attach(
                output.as_mut_ptr(),
                pointers.as_ptr(),
                pointers.len(),
                node.cast(),
                run,
                release,
            );
        }
    }
    output
}

unsafe extern "C" fn run(
    node: *mut c_void,
    gradient: *mut C_tensor,
    gradients: *mut *mut C_tensor,
) -> bool {
    // SAFETY: the shim locks the node, lends its gradient, and has a slot for each input.
    let (node, gradient, slots) = unsafe {
        let node = &mut *node.cast::<Node>();
        let slots = std::slice::from_raw_parts_mut(gradients, node.inputs);
        (node, Tensor::clone_from_ptr(gradient), slots)
    };
    let fill = || {
        for (slot, made) in slots.iter_mut().zip((node.backward)(&gradient)) {
            *slot = made.map_or(null_mut(), |made| ManuallyDrop::new(made).as_mut_ptr());
        }
    };
    catch_unwind(AssertUnwindSafe(fill)).is_ok()
}

unsafe extern "C" fn release(node: *mut c_void) {
    // SAFETY: this is the box from `differentiable`, which the shim releases once.
    drop(unsafe { Box::from_raw(node.cast::<Node>()) });
}

//! What the callers of `shim.cpp` share.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};

use tch::TchError;

unsafe extern "C" {
    safe fn host_runtime_last_error() -> *const c_char;
}

/// Whether a function of the shim failed.
#[repr(transparent)]
#[must_use]
pub struct Outcome(bool);

impl Outcome {
    pub fn result(self) -> Result<(), TchError> {
        if !self.0 {
            return Ok(());
        }
        // SAFETY: it is a terminated string that lasts until this thread's next call fails.
        let text = unsafe { CStr::from_ptr(host_runtime_last_error()) };
        Err(TchError::Torch(text.to_string_lossy().into_owned()))
    }

    pub fn or_panic(self) {
        self.result().expect("libtorch failed");
    }
}

//! All that crosses the boundary as machine code rather than as text.

use std::ffi::c_void;

/// Changes with the table or with the meaning of a message.
pub const ABI_VERSION: u32 = 1;

/// The name under which a plugin exports its [`Table`].
pub const TABLE_SYMBOL: &str = "HOST_PLUGIN";

/// Takes one JSON [`Event`](crate::Event), from any thread. The bytes are lent for the call only.
///
/// It returns false once a training is to save its state and stop.
pub type Emit =
    unsafe extern "C" fn(context: *const c_void, event: *const u8, length: usize) -> bool;

/// What a plugin exports. No memory changes owner through it, so each side frees its own.
#[repr(C)]
#[derive(Debug)]
pub struct Table {
    /// Stays the first field in every version, so that any host can refuse any plugin cleanly.
    pub abi_version: u32,
    /// Serves one JSON [`Request`](crate::Request) and never unwinds. Its last event is the
    /// answer. `emit` and `context` are valid until it returns.
    pub serve:
        unsafe extern "C" fn(request: *const u8, length: usize, emit: Emit, context: *const c_void),
}

//! The exported table, and the function in it.
#![allow(unsafe_code)]

use std::ffi::c_void;

use host_abi::{Emit, Event};

use super::{answer, events, panics};
use crate::Plugin;

/// Makes the crate a plugin, from its [`Data`](crate::Data), [`Model`](crate::Model),
/// [`Train`](crate::Train) and [`Ensemble`](crate::Ensemble) types.
#[macro_export]
macro_rules! export_plugin {
    (data: $data:ty, model: $model:ty, train: $train:ty, ensemble: $ensemble:ty $(,)?) => {
        const _: () = {
            #[derive(Clone)]
            struct Exported;

            impl $crate::Plugin for Exported {
                type Data = $data;
                type Model = $model;
                type Train = $train;
                type Ensemble = $ensemble;
            }

            // SAFETY: a library holds one plugin, and nothing else has this name.
            #[unsafe(no_mangle)]
            static HOST_PLUGIN: $crate::boundary::Table = $crate::boundary::Table {
                abi_version: $crate::boundary::ABI_VERSION,
                serve: $crate::boundary::serve::<Exported>,
            };
        };
    };
}

/// [`Table::serve`](host_abi::Table::serve) for a plugin.
///
/// # Safety
/// `request` holds `length` bytes, and `emit` takes `context`, on any thread, until this returns.
pub unsafe extern "C" fn serve<P: Plugin>(
    request: *const u8,
    length: usize,
    emit: Emit,
    context: *const c_void,
) {
    // SAFETY: the caller lends these bytes for the call.
    let request = unsafe { std::slice::from_raw_parts(request, length) };
    let address = context.expose_provenance();
    events::connect(Some(Box::new(move |event| {
        let context = std::ptr::with_exposed_provenance(address);
        // SAFETY: this closure is dropped below, while `emit` and `context` are still valid.
        unsafe { emit(context, event.as_ptr(), event.len()) }
    })));
    events::send(&Event::Answer(panics::caught(|| answer::<P>(request))));
    events::connect(None);
}

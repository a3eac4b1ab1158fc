//! The exported table, and the function in it.
#![allow(unsafe_code)]

use std::ffi::c_void;

use host_abi::{Emit, Event};
use host_vision::StepKind;

use super::answer;
use crate::{Plugin, events, panics};

/// Makes the crate a plugin, from its [`Data`](crate::Data), [`Model`](crate::Model),
/// [`Train`](crate::Train) and [`Ensemble`](crate::Ensemble) types.
///
/// After these may come `metric:` with a [`CustomMetric`](crate::CustomMetric), and then `steps:`
/// with a list of [`CustomStep`](crate::vision::CustomStep) types. Types that derive
/// `schemars::JsonSchema` are described in the recipe's schema; the others may hold anything there.
#[macro_export]
macro_rules! export_plugin {
    (
        data: $data:ty, model: $model:ty, train: $train:ty, ensemble: $ensemble:ty
        $(, metric: $metric:expr)? $(, steps: [$($step:ty),* $(,)?])? $(,)?
    ) => {
        const _: () = {
            #[allow(unused_imports, reason = "it serves only the types that have no schema")]
            use $crate::schema::Undescribed as _;

            #[derive(Clone)]
            struct Exported;

            impl $crate::Plugin for Exported {
                type Data = $data;
                type Model = $model;
                type Train = $train;
                type Ensemble = $ensemble;

                $(const METRIC: Option<$crate::CustomMetric> = Some($metric);)?
                const STEPS: &[$crate::vision::StepKind] =
                    &[$($($crate::vision::StepKind::of::<$step>()),*)?];
                const SCHEMAS: $crate::schema::Described = $crate::schema::Described {
                    parts: [
                        $crate::schema::Maybe::<$data>::reference,
                        $crate::schema::Maybe::<$model>::reference,
                        $crate::schema::Maybe::<$train>::reference,
                        $crate::schema::Maybe::<<$train as $crate::Train>::Part>::reference,
                        $crate::schema::Maybe::<$ensemble>::reference,
                    ],
                    steps: &[$($($crate::schema::Maybe::<$step>::definition),*)?],
                };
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
    StepKind::install(P::STEPS);
    let address = context.expose_provenance();
    events::connect(Some(Box::new(move |event| {
        let context = std::ptr::with_exposed_provenance(address);
        // SAFETY: this closure is dropped below, while `emit` and `context` are still valid.
        unsafe { emit(context, event.as_ptr(), event.len()) }
    })));
    events::send(&Event::Answer(panics::caught(|| answer::<P>(request))));
    events::connect(None);
}

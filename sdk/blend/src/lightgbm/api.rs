//! The functions of LightGBM's C API that the stack needs.
#![allow(unsafe_code)]

use std::error::Error as _;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;

use libloading::Library;

use crate::{Error, Result};

pub(super) type Handle = *mut c_void;
type Text = *const c_char;

macro_rules! functions {
    ($($field:ident = $symbol:ident($($name:ident: $kind:ty),*) -> $result:ty;)*) => {
        /// An open `lib_lightgbm.so`. It is never unloaded, and any thread may use it.
        #[derive(Debug, Clone)]
        pub struct LightGbm {
            $(pub(super) $field: unsafe extern "C" fn($($name: $kind),*) -> $result,)*
        }

        impl LightGbm {
            fn load(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: the caller names LightGBM, whose initializers need nothing of us.
                let library = ManuallyDrop::new(unsafe { Library::new(path) }?);
                // SAFETY: these are the types of `c_api.h`, and the library outlives the pointers.
                unsafe { Ok(Self { $($field: *library.get(stringify!($symbol))?,)* }) }
            }
        }
    };
}

functions! {
    last_error = LGBM_GetLastError() -> Text;
    log_to = LGBM_RegisterLogCallback(callback: extern "C" fn(Text)) -> c_int;
    limit_threads = LGBM_SetMaxThreads(threads: c_int) -> c_int;
    create_dataset = LGBM_DatasetCreateFromMat(
        data: *const c_void, data_type: c_int, rows: i32, columns: i32, is_row_major: c_int,
        parameters: Text, reference: Handle, out: *mut Handle
    ) -> c_int;
    set_field = LGBM_DatasetSetField(
        dataset: Handle, name: Text, data: *const c_void, count: c_int, data_type: c_int
    ) -> c_int;
    free_dataset = LGBM_DatasetFree(dataset: Handle) -> c_int;
    create_booster = LGBM_BoosterCreate(data: Handle, parameters: Text, out: *mut Handle) -> c_int;
    add_validation = LGBM_BoosterAddValidData(booster: Handle, dataset: Handle) -> c_int;
    boost = LGBM_BoosterUpdateOneIter(booster: Handle, is_finished: *mut c_int) -> c_int;
    count_metrics = LGBM_BoosterGetEvalCounts(booster: Handle, out: *mut c_int) -> c_int;
    evaluate = LGBM_BoosterGetEval(
        booster: Handle, dataset: c_int, count: *mut c_int, out: *mut f64
    ) -> c_int;
    save = LGBM_BoosterSaveModelToString(
        booster: Handle, first_round: c_int, rounds: c_int, importance_type: c_int,
        capacity: i64, length: *mut i64, out: *mut c_char
    ) -> c_int;
    load_booster = LGBM_BoosterLoadModelFromString(
        model: Text, rounds: *mut c_int, out: *mut Handle
    ) -> c_int;
    count_predictions = LGBM_BoosterCalcNumPredict(
        booster: Handle, rows: c_int, predict_type: c_int, first_round: c_int, rounds: c_int,
        out: *mut i64
    ) -> c_int;
    predict = LGBM_BoosterPredictForMat(
        booster: Handle, data: *const c_void, data_type: c_int, rows: i32, columns: i32,
        is_row_major: c_int, predict_type: c_int, first_round: c_int, rounds: c_int,
        parameters: Text, count: *mut i64, out: *mut f64
    ) -> c_int;
    free_booster = LGBM_BoosterFree(booster: Handle) -> c_int;
}

impl LightGbm {
    /// Opens the library, and holds each of its calls to one thread.
    pub fn open(path: &Path) -> Result<Self> {
        let library = Self::load(path).map_err(|error| Error::Open {
            path: path.to_owned(),
            cause: error.source().unwrap_or(&error).to_string(),
        })?;
        // SAFETY: it only stores the number.
        library.call(|| unsafe { (library.limit_threads)(1) })?;
        Ok(library)
    }

    /// Runs a call that returns a status, with the log, which would go to stdout, discarded.
    pub(super) fn call(&self, function: impl FnOnce() -> c_int) -> Result<()> {
        extern "C" fn discard(_: Text) {}
        // SAFETY: it only stores the pointer. Each thread has its own, hence once per call.
        unsafe { (self.log_to)(discard) };
        if function() == 0 {
            return Ok(());
        }
        // SAFETY: the message is a terminated string in a buffer that belongs to this thread.
        let message = unsafe { CStr::from_ptr((self.last_error)()) };
        Err(Error::LightGbm(message.to_string_lossy().trim().to_owned()))
    }
}

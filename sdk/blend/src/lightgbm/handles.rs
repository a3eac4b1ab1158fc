//! Owners of LightGBM's objects. Each frees its handle, and none leaves its thread.
#![allow(unsafe_code)]

use std::ffi::{CString, c_int};
use std::ptr::null_mut;

use host_tables::Matrix;

use super::api::{Handle, LightGbm};
use crate::error::require;
use crate::{Error, Result};

const FLOAT32: c_int = 0;
const ROW_MAJOR: c_int = 1;
const PROBABILITIES: c_int = 0;
const ALL_ROUNDS: c_int = -1;
const IMPORTANCE_BY_SPLITS: c_int = 0;
const FIRST_VALIDATION: c_int = 1;

/// Binned features and their labels.
pub(crate) struct Dataset<'a> {
    lib: &'a LightGbm,
    handle: Handle,
}

impl<'a> Dataset<'a> {
    /// Copies the rows. Those to validate on take the bins of the training rows, given as `like`.
    pub fn new(
        lib: &'a LightGbm,
        features: &Matrix,
        truth: &[u32],
        parameters: &str,
        like: Option<&Self>,
    ) -> Result<Self> {
        let (rows, columns) = (int(features.rows())?, int(features.columns())?);
        let (data, parameters) = (features.values().as_ptr().cast(), text(parameters)?);
        let like = like.map_or(null_mut(), |other| other.handle);
        let mut handle = null_mut();
        // SAFETY: the data has the stated type and shape, and `like` is null or alive.
        lib.call(|| unsafe {
            let (parameters, out) = (parameters.as_ptr(), &raw mut handle);
            (lib.create_dataset)(data, FLOAT32, rows, columns, ROW_MAJOR, parameters, like, out)
        })?;
        let dataset = Self { lib, handle };

        let labels: Vec<f32> = truth.iter().map(|&label| label as f32).collect();
        let (data, count) = (labels.as_ptr().cast(), int(labels.len())?);
        // SAFETY: the handle is alive, and the labels have the stated type and count.
        lib.call(|| unsafe { (lib.set_field)(handle, c"label".as_ptr(), data, count, FLOAT32) })?;
        Ok(dataset)
    }
}

impl Drop for Dataset<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and a `Training` that reads it would still borrow us.
        unsafe { (self.lib.free_dataset)(self.handle) };
    }
}

/// A model.
pub(crate) struct Booster<'a> {
    lib: &'a LightGbm,
    handle: Handle,
}

impl<'a> Booster<'a> {
    pub fn load(lib: &'a LightGbm, model: &str) -> Result<Self> {
        // LightGBM trusts the sizes in a model's header, and would read past a cut-off text.
        require!(
            model.contains("\nend of trees\n"),
            "the stack's model is incomplete; fit it again"
        );
        let model = text(model)?;
        let (mut rounds, mut handle) = (0, null_mut());
        // SAFETY: the text is terminated, and both outputs are writable.
        lib.call(|| unsafe {
            (lib.load_booster)(model.as_ptr(), &raw mut rounds, &raw mut handle)
        })?;
        Ok(Self { lib, handle })
    }

    pub fn predict(&self, features: &Matrix, classes: usize) -> Result<Matrix> {
        let &Self { lib, handle } = self;
        let (rows, columns) = (int(features.rows())?, int(features.columns())?);
        let mut count = 0;
        // SAFETY: the handle is alive, and the output is writable.
        lib.call(|| unsafe {
            (lib.count_predictions)(handle, rows, PROBABILITIES, 0, ALL_ROUNDS, &raw mut count)
        })?;
        let mut values = vec![0.0_f64; features.rows() * classes];
        require!(
            usize::try_from(count) == Ok(values.len()),
            "the stack was not fitted for {classes} classes"
        );
        // SAFETY: the data has the stated type and shape, and `values` has room for `count`.
        lib.call(|| unsafe {
            (lib.predict)(
                handle,
                features.values().as_ptr().cast(),
                FLOAT32,
                rows,
                columns,
                ROW_MAJOR,
                PROBABILITIES,
                0,
                ALL_ROUNDS,
                c"num_threads=1 verbosity=-1".as_ptr(),
                &raw mut count,
                values.as_mut_ptr(),
            )
        })?;
        let values = values.into_iter().map(|value| value as f32);
        Ok(Matrix::new(classes, values.collect()))
    }
}

impl Drop for Booster<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is ours.
        unsafe { (self.lib.free_booster)(self.handle) };
    }
}

/// A model that is being fitted. It borrows its datasets, since LightGBM keeps pointers to them.
pub(crate) struct Training<'a>(Booster<'a>);

impl<'a> Training<'a> {
    pub fn new(data: &'a Dataset, watched: Option<&'a Dataset>, parameters: &str) -> Result<Self> {
        let (lib, parameters) = (data.lib, text(parameters)?);
        let mut handle = null_mut();
        // SAFETY: the dataset outlives the booster, and the text is terminated.
        lib.call(|| unsafe {
            (lib.create_booster)(data.handle, parameters.as_ptr(), &raw mut handle)
        })?;
        let booster = Booster { lib, handle };
        if let Some(watched) = watched {
            // SAFETY: this dataset outlives the booster too.
            lib.call(|| unsafe { (lib.add_validation)(handle, watched.handle) })?;
        }
        Ok(Self(booster))
    }

    /// Adds a round, unless no split is left.
    pub fn boost(&mut self) -> Result<()> {
        let Booster { lib, handle } = self.0;
        let mut is_finished = 0;
        // SAFETY: the handle and its datasets are alive, and the output is writable.
        lib.call(|| unsafe { (lib.boost)(handle, &raw mut is_finished) })
    }

    /// The one metric of the parameters, on the watched rows.
    pub fn watched_metric(&self) -> Result<f64> {
        let Booster { lib, handle } = self.0;
        let (mut count, mut value) = (0, 0.0);
        // SAFETY: the handle is alive, and the output is writable.
        lib.call(|| unsafe { (lib.count_metrics)(handle, &raw mut count) })?;
        assert_eq!(count, 1, "the parameters name one metric");
        // SAFETY: there is room for the one metric.
        lib.call(|| unsafe {
            (lib.evaluate)(handle, FIRST_VALIDATION, &raw mut count, &raw mut value)
        })?;
        Ok(value)
    }

    /// The text of the model as it was after `rounds`.
    pub fn model(&self, rounds: u32) -> Result<String> {
        let Booster { lib, handle } = self.0;
        let rounds = int(rounds as usize)?;
        let save = |buffer: &mut [u8]| {
            let (capacity, out) = (buffer.len() as i64, buffer.as_mut_ptr().cast());
            let (kind, mut length) = (IMPORTANCE_BY_SPLITS, 0);
            // SAFETY: it writes the text only if that fits the capacity.
            lib.call(|| unsafe {
                (lib.save)(handle, 0, rounds, kind, capacity, &raw mut length, out)
            })?;
            Ok::<_, Error>(length as usize)
        };
        let mut buffer = vec![0; save(&mut [])?];
        save(&mut buffer)?;
        buffer.pop_if(|last| *last == 0);
        Ok(String::from_utf8_lossy(&buffer).into_owned())
    }
}

fn int(count: usize) -> Result<c_int> {
    let too_many = |_| Error::Invalid(format!("{count} rows or columns are too many for LightGBM"));
    count.try_into().map_err(too_many)
}

fn text(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Invalid("a text for LightGBM has a zero byte".to_owned()))
}

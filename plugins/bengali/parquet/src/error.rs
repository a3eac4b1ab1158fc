//! What can be wrong with a file, in words for its user.

use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use parquet::errors::ParquetError;

use crate::{HEIGHT, MAX_ROWS, PIXELS, WIDTH};

/// Why a file was refused. The message is complete: it names the file, the place and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    path: PathBuf,
    problem: Problem,
}

impl Error {
    pub(crate) fn new(path: &Path, problem: Problem) -> Self {
        let path = path.to_owned();
        Self { path, problem }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("cannot be read: {0}; check the path and its permissions")]
    Io(#[from] std::io::Error),
    #[error("reading it takes {} MB of memory ({cause}); close other programs", bytes / 1_000_000)]
    Memory { bytes: usize, cause: std::io::Error },
    #[error("is not a parquet file (it does not start with `PAR1`); download or write it again")]
    NotParquet,
    #[error("is cut off (it does not end with `PAR1`); download or write it again")]
    CutOff,
    #[error("{place} is damaged ({cause}); download or write the file again")]
    Damaged { place: String, cause: String },
    #[error("has {0} rows, and the limit is {MAX_ROWS}; split it into several files")]
    TooManyRows(u64),
    #[error(
        "has no column `{0}`; write it with the columns `image_id` and `0` to `{last}`, one for \
         each pixel of a {HEIGHT}x{WIDTH} image",
        last = PIXELS - 1
    )]
    MissingColumn(String),
    #[error("has two columns named `{0}`; drop or rename one")]
    RepeatedColumn(String),
    #[error("column `image_id` holds {0}, not text; convert it with `astype(str)`")]
    IdType(String),
    #[error(
        "column `{column}` holds {found}, not integers; fill in any missing values and convert \
         the pixels with `astype(\"uint8\")`"
    )]
    PixelType { column: String, found: String },
    #[error("{0} has no value; fill it in or drop the row")]
    Null(Cell),
    #[error("{0} is {1}; store pixels as integers from 0 to 255")]
    OutOfRange(Cell, i128),
    #[error("{0} is not UTF-8; store the ids as text")]
    NotUtf8(Cell),
}

impl Problem {
    pub fn damaged(place: impl Display, cause: &ParquetError) -> Self {
        let cause = match cause {
            ParquetError::General(text) | ParquetError::EOF(text) => text.clone(),
            ParquetError::External(inner) => inner.to_string(),
            other => other.to_string(),
        };
        let place = place.to_string();
        Self::Damaged { place, cause }
    }
}

/// One value's place in a file.
#[derive(Debug, thiserror::Error)]
#[error("column `{column}`, row {row} (counting from 0)")]
pub(crate) struct Cell {
    pub column: String,
    pub row: usize,
}

/// Fails, as the `parquet` crate would, unless something that the format promises is true.
pub(crate) fn ensure(promise: bool, otherwise: &str) -> Result<(), ParquetError> {
    if promise { Ok(()) } else { Err(ParquetError::General(otherwise.to_owned())) }
}

/// Runs the `parquet` crate on a file's bytes. It meets some damage with a panic, not an error.
pub(crate) fn guarded<T>(
    decode: impl FnOnce() -> Result<T, ParquetError>,
) -> Result<T, ParquetError> {
    panic::catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(ParquetError::General("it cannot be decoded".to_owned())))
}

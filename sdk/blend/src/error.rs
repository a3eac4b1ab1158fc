//! Errors.

use std::path::PathBuf;

use crate::LIGHTGBM_VERSION;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. The message is complete.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The settings, predictions, labels and fits do not go together.
    #[error("{0}")]
    Invalid(String),
    /// A file could not be opened as LightGBM.
    #[error(
        "cannot open {} as LightGBM {LIGHTGBM_VERSION}, which also needs the system's \
         libgomp: {cause}",
        path.display()
    )]
    Open {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: String,
    },
    /// LightGBM refused a call.
    #[error("LightGBM failed: {0}")]
    LightGbm(String),
}

/// Returns [`Error::Invalid`] with a formatted message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($text:tt)*) => {
        if !$condition {
            return Err($crate::Error::Invalid(format!($($text)*)));
        }
    };
}
pub(crate) use require;

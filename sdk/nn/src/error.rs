//! What a user can get wrong.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The result of building a model or moving its weights.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A bad setting, or weights that do not fit.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A setting is out of range, or does not suit the others.
    #[error("{0}")]
    Config(String),
    /// The model has a tensor that the weights lack.
    #[error("the tensor `{0}` is missing; use weights of the same architecture")]
    Missing(String),
    /// The weights have a layer that the backbone lacks, as those of a deeper sibling do.
    #[error("the tensor `{0}` has no place in the model; use weights of the same architecture")]
    Unexpected(String),
    /// A tensor has another shape than the model's.
    #[error(
        "the tensor `{name}` has the shape {found:?} where the model needs {expected:?}; \
         use weights of the same architecture"
    )]
    Shape {
        /// The tensor's name.
        name: String,
        /// Its shape in the model.
        expected: Vec<i64>,
        /// Its shape in the weights.
        found: Vec<i64>,
    },
    /// A file of tensors could not be read, written or used.
    #[error("{}: {reason}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
}

impl Error {
    pub(crate) fn file(path: &Path, reason: impl Display) -> Self {
        Self::File { path: path.to_owned(), reason: reason.to_string() }
    }
}

//! The ways of keeping a card busy. Each is taken only once it has given the plain path's bits here,
//! so none is part of the numerics.

use std::cell::RefCell;

use host_abi::{Compute, FastPaths};

use crate::panics::caught;
use crate::{Failure, Result};

pub const COPY_STREAM: &str = "copy_stream";
pub const JOINED_OPTIMIZER: &str = "joined_optimizer";
pub const PREDICTION_GRAPH: &str = "prediction_graph";
pub const TRAINING_GRAPHS: &str = "training_graphs";

/// Lets fast paths in, and remembers which.
pub struct Gate {
    is_open: bool,
    verdicts: RefCell<FastPaths>,
}

impl Gate {
    pub fn new(compute: &Compute) -> Self {
        Self { is_open: compute.tries_fast_paths(), verdicts: RefCell::default() }
    }

    /// What `check` sets up, unless fast paths are off, or it fails, or libtorch does.
    pub fn admit<T>(&self, path: &str, check: impl FnOnce() -> Result<T>) -> Option<T> {
        let checked = self.is_open.then(|| caught(check))?;
        self.verdicts.borrow_mut().note(path, checked.is_ok());
        checked.inspect_err(|why| tracing::warn!("going on without `{path}`: {why}")).ok()
    }

    pub fn verdicts(&self) -> FastPaths {
        self.verdicts.borrow().clone()
    }
}

pub fn require_same(is_same: bool) -> Result<()> {
    if is_same { Ok(()) } else { Err(Failure::task("its results differ from the plain path's")) }
}

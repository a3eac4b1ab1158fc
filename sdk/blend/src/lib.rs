//! Ensembles of predictions, and the means to score them fairly.
//!
//! Nothing here needs libtorch. Only the stack needs LightGBM, which is opened at run time.
//!
//! ```
//! use host_blend::{Method, Opinions};
//! use host_tables::Matrix;
//!
//! let members = [[0.6, 0.4], [0.6, 0.4], [0.0, 1.0]].map(|row| Matrix::new(2, row.into()));
//! let opinions = Opinions::new(members.into());
//! assert_eq!(Method::Mean {}.apply(&[], &opinions, None)?.classes, [1]);
//! assert_eq!(Method::Vote {}.apply(&[], &opinions, None)?.classes, [0]);
//! # Ok::<(), host_blend::Error>(())
//! ```

mod cross_fit;
mod error;
mod features;
mod gain;
mod lightgbm;
mod method;
mod opinions;
mod stack;
mod thresholds;
mod trimmed;
mod weights;

pub use cross_fit::cross_fit;
pub use error::{Error, Result};
pub use features::Features;
pub use gain::Gain;
pub use lightgbm::LightGbm;
pub use method::{Fitted, Method};
pub use opinions::Opinions;
pub use stack::Stack;
pub use thresholds::Thresholds;
pub use trimmed::trimmed_mean;

/// The release whose C API this crate calls, and whose results its tests pin.
pub const LIGHTGBM_VERSION: &str = "4.7.0";

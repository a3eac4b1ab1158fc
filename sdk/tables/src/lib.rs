//! Label sheets, folds, metrics and the post-processing of predictions.
//!
//! Nothing here needs libtorch, so the host can recompute a score without loading a plugin.
//!
//! ```
//! use host_tables::{Decision, Matrix, Metric};
//!
//! let probabilities = Matrix::new(2, vec![0.9, 0.1, 0.4, 0.6, 0.7, 0.3, 0.2, 0.8]);
//! let decision = Decision::from_probabilities(probabilities);
//! assert_eq!(Metric::Accuracy {}.of(2, &[0, 1, 1, 1], &decision), Some(0.75));
//! ```

mod bias;
mod copies;
mod decision;
mod error;
mod folds;
mod held_out;
mod ids;
mod labels;
mod long_form;
mod matrix;
mod metric;
mod rescale;
mod sheet;
mod submission;

pub use bias::{BiasScorer, BiasSearch, CmaEs, Confusion, Genetic, Objective};
pub use copies::{Fingerprint, Groups};
pub use decision::Decision;
pub use error::{Error, Problems, Result, check_range};
pub use folds::{Assignment, Folds, FoldsById, MAX_FOLDS, Rows};
pub use held_out::{HeldOut, write_probabilities};
pub use ids::Ids;
pub use labels::{ClassNames, Classes, LabelSheet, Labels, Target};
pub use long_form::LongForm;
pub use matrix::Matrix;
pub use metric::{Comparison, Metric, Score, Scoring};
pub use rescale::rescale_by_frequency;
pub use sheet::{Row, Sheet, write_csv};
pub use submission::ProbabilitySheet;

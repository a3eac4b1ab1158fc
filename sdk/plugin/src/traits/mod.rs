//! What a plugin says about its competition.

mod data;
mod described;
mod ensemble;
mod metric;
mod model;
mod submission;
mod train;

use host_vision::StepKind;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::data::{Data, Images, Input, Labelling, Samples, Split};
pub use self::described::{Described, Maybe, Undescribed};
pub use self::ensemble::{Ensemble, Evidence, FitsOn, Tools};
pub use self::metric::CustomMetric;
pub use self::model::{Model, Network};
pub use self::train::{Criterion, Train};

/// A part of a recipe. All that it serializes joins the keys of the tasks that it is given to.
pub trait Settings: Serialize + DeserializeOwned + Clone + Send + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + Clone + Send + Sync + 'static> Settings for T {}

/// The four types of a plugin. [`export_plugin!`](crate::export_plugin) implements it.
pub trait Plugin: Clone + 'static {
    /// The recipe's `data`.
    type Data: Data;
    /// A member's `model`.
    type Model: Model;
    /// A member's `loss`.
    type Train: Train;
    /// The recipe's `ensemble`.
    type Ensemble: Ensemble;

    /// The metric that gives its scores, unless that is a built-in one.
    const METRIC: Option<CustomMetric> = None;
    /// The transforms that it adds to the catalogue.
    const STEPS: &[StepKind] = &[];
    #[doc(hidden)]
    const SCHEMAS: Described;
}

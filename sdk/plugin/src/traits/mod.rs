//! What a plugin says about its competition.

mod data;
mod ensemble;
mod model;
mod train;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::data::{Data, Images, Input, Labelling, Samples, Split};
pub use self::ensemble::{Ensemble, Evidence, FitsOn, Tools};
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
}

//! The kinds of task that a plan is made of. Each one's fields are its own slice of the recipe.

pub mod artifacts;
mod context;
mod duplicates;
mod ensemble;
mod folds;
mod gathered;
mod illustrate;
mod index;
mod intake;
mod predict;
mod rehearse;
mod replay;
mod rows;
mod submit;
mod teachers;
mod together;
mod train;
mod training_rows;

use host_abi::{Outputs, TaskRequest};
use serde::{Deserialize, Serialize};

use self::context::Context;
pub use self::duplicates::FindDuplicates;
pub use self::ensemble::Combine;
pub use self::folds::Deal;
pub use self::illustrate::illustrate;
pub use self::index::{Index, split_samples};
pub use self::intake::Intake;
pub use self::predict::{Predict, Weights};
pub use self::rehearse::Rehearse;
pub use self::replay::{replay, stretches};
pub use self::rows::ChooseRows;
pub use self::submit::Submit;
pub use self::teachers::Consult;
pub use self::together::PredictTogether;
pub use self::train::{Fit, Validation};
use crate::panics::caught_advising;
use crate::{Plugin, Result};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", bound = "")]
#[expect(clippy::large_enum_variant, reason = "one exists at a time")]
pub enum Job<P: Plugin> {
    Index(Index<P>),
    Folds(Deal<P>),
    Duplicates(FindDuplicates<P>),
    Teachers(Consult),
    Rows(ChooseRows),
    Train(Fit<P>),
    Predict(Predict<P>),
    Ensemble(Combine<P>),
    Submission(Submit<P>),
    Intake(Intake<P>),
    PredictTogether(PredictTogether<P>),
    Probabilities(Submit<P>),
    Rehearse(Rehearse<P>),
}

impl<P: Plugin> Job<P> {
    /// Whether libtorch's numerics can reach its files.
    pub fn computes(&self) -> bool {
        matches!(
            self,
            Self::Duplicates(_) | Self::Train(_) | Self::Predict(_) | Self::PredictTogether(_)
        )
    }
}

pub fn run<P: Plugin>(request: &TaskRequest) -> Result<Outputs> {
    let context = &Context(request);
    match Job::<P>::deserialize(&request.settings)? {
        Job::Index(task) => task.run(context),
        Job::Folds(task) => task.run(context),
        Job::Duplicates(task) => task.run(context),
        Job::Teachers(task) => task.run::<P::Model>(context),
        Job::Rows(task) => task.run(context),
        Job::Train(task) => task.run(context),
        Job::Predict(task) => task.run(context),
        Job::Ensemble(task) => task.run(context),
        Job::Submission(task) => task.run(context),
        Job::Intake(task) => task.run(context),
        Job::PredictTogether(task) => {
            caught_advising(together::FEWER_NETWORKS, || task.run(context))
        }
        Job::Rehearse(task) => task.run(context),
        Job::Probabilities(task) => task.probabilities(context),
    }
}

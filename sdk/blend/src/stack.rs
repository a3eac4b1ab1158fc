//! Gradient-boosted trees on the members' predictions.

use host_tables::{Folds, Matrix, check_range};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cross_fit::{Split, deal};
use crate::lightgbm::{Booster, Dataset, Training};
use crate::opinions::select;
use crate::{Features, LightGbm, Opinions, Result};

/// The share of the fitted rows that early stopping watches.
const WATCHED_SHARE: f64 = 0.2;
const MAX_ROUNDS: u32 = 100_000;
const MAX_INT: u32 = i32::MAX as u32;

/// The stack's settings. The defaults are those of the Cassava solution, at a fixed 600 rounds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Stack {
    /// How the trees see the members.
    pub features: Features,
    /// The rounds of boosting; with `patience`, the most.
    pub rounds: u32,
    /// Stops after this many rounds without fewer errors on a fifth of the fitted rows, which the
    /// trees then do not learn from, and keeps the best round.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patience: Option<u32>,
    /// The weight of each round.
    pub learning_rate: f64,
    /// The most leaves in a tree.
    pub leaves: u32,
    /// The most levels in a tree.
    pub depth: u32,
    /// The fewest rows in a leaf.
    pub min_rows: u32,
    /// The share of the features that each tree may use.
    pub feature_share: f64,
    /// The L1 penalty on the leaves' values.
    pub l1: f64,
    /// The L2 penalty on the leaves' values.
    pub l2: f64,
    /// The seed of the choice of features and of watched rows.
    pub seed: u32,
}

impl Default for Stack {
    fn default() -> Self {
        Self {
            features: Features::Ranks,
            rounds: 600,
            patience: None,
            learning_rate: 0.01,
            leaves: 10,
            depth: 5,
            min_rows: 20,
            feature_share: 0.3,
            l1: 0.15,
            l2: 0.15,
            seed: 13353,
        }
    }
}

impl Stack {
    /// Refuses a setting that is out of range.
    pub fn check(&self) -> Result<(), String> {
        check_range("rounds", self.rounds, 1..=MAX_ROUNDS)?;
        check_range("patience", self.patience.unwrap_or(1), 1..=MAX_ROUNDS)?;
        check_range("learning_rate", self.learning_rate, 1e-6..=1.0)?;
        check_range("leaves", self.leaves, 2..=4096)?;
        check_range("depth", self.depth, 1..=30)?;
        check_range("min_rows", self.min_rows, 1..=1_000_000)?;
        check_range("feature_share", self.feature_share, 0.001..=1.0)?;
        check_range("l1", self.l1, 0.0..=1e6)?;
        check_range("l2", self.l2, 0.0..=1e6)?;
        check_range("seed", self.seed, 0..=MAX_INT)
    }

    /// The model, as LightGBM's text.
    pub(crate) fn fit(&self, opinions: &Opinions, truth: &[u32], lib: &LightGbm) -> Result<String> {
        let features = self.features.of(opinions);
        let parameters = self.parameters(opinions.classes());
        let Some((patience, split)) = self.patience.and_then(|p| Some((p, self.watch(truth)?)))
        else {
            let data = Dataset::new(lib, &features, truth, &parameters, None)?;
            let mut training = Training::new(&data, None, &parameters)?;
            for _ in 0..self.rounds {
                training.boost()?;
            }
            return training.model(self.rounds);
        };
        let dataset = |rows: &[usize], like| {
            let (features, truth) = (features.select(rows), select(truth, rows));
            Dataset::new(lib, &features, &truth, &parameters, like)
        };
        let data = dataset(&split.fitted, None)?;
        let watched = dataset(&split.predicted, Some(&data))?;
        self.stop_early(Training::new(&data, Some(&watched), &parameters)?, patience)
    }

    pub(crate) fn apply(&self, model: &str, opinions: &Opinions, lib: &LightGbm) -> Result<Matrix> {
        Booster::load(lib, model)?.predict(&self.features.of(opinions), opinions.classes())
    }

    /// `None` where there are too few rows to spare any.
    fn watch(&self, truth: &[u32]) -> Option<Split> {
        let holdout = Folds::Holdout { share: WATCHED_SHARE, seed: self.seed, grouped: false };
        let parts = deal(&holdout, truth)?;
        Some(Split::new(truth.len(), |&row| parts[row].is_some()))
    }

    fn stop_early(&self, mut training: Training, patience: u32) -> Result<String> {
        let (mut best_round, mut least_error) = (1, f64::INFINITY);
        for round in 1..=self.rounds {
            training.boost()?;
            let error = training.watched_metric()?;
            if error < least_error {
                (best_round, least_error) = (round, error);
            } else if round - best_round >= patience {
                break;
            }
        }
        training.model(best_round)
    }

    /// One thread and a fixed layout: by default LightGBM picks the layout by timing both.
    fn parameters(&self, classes: usize) -> String {
        let Self { learning_rate, leaves, depth, min_rows, feature_share, l1, l2, seed, .. } = self;
        format!(
            "objective=multiclass num_class={classes} metric=multi_error \
             learning_rate={learning_rate} num_leaves={leaves} max_depth={depth} \
             min_data_in_leaf={min_rows} feature_fraction={feature_share} \
             lambda_l1={l1} lambda_l2={l2} seed={seed} \
             num_threads=1 deterministic=true force_col_wise=true verbosity=-1"
        )
    }
}

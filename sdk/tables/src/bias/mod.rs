//! Searches for one bias per class that, added to the logits, improves a metric.

mod cma_es;
mod confusion;
mod genetic;
mod hits;
mod lanes;
mod objective;
mod shortlist;

use host_random::Seed;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::cma_es::CmaEs;
pub use self::confusion::Confusion;
pub use self::genetic::Genetic;
pub use self::objective::{BiasScorer, Objective};
use crate::Matrix;

/// Most metrics cannot see a shift of all the biases, so `DRIFT_PENALTY * mean²` pins it.
const DRIFT_PENALTY: f64 = 0.3;
const MAX_GENERATIONS: usize = 100_000;

/// How the biases are searched for.
///
/// ```
/// use host_random::Seed;
/// use host_tables::{BiasSearch, Matrix, Metric};
///
/// let logits = Matrix::new(2, vec![2.0, 0.0, 1.0, 0.0, 0.5, 0.0]);
/// let truth = [0, 0, 1];
/// let bias = BiasSearch::default().fit(&logits, &truth, Metric::Accuracy {}, Seed::new(0));
/// assert_eq!(logits.add_bias(&bias).argmax(), truth);
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "name", rename_all = "snake_case")]
pub enum BiasSearch {
    /// A real-coded genetic algorithm. Its bits are the same on every machine.
    Genetic(Genetic),
    /// CMA-ES. Its bits are the same for one C library and instruction set.
    CmaEs(CmaEs),
}

impl Default for BiasSearch {
    fn default() -> Self {
        Self::Genetic(Genetic::default())
    }
}

impl BiasSearch {
    /// Refuses settings that are out of range.
    pub fn check(&self) -> Result<(), String> {
        match self {
            Self::Genetic(search) => search.check(),
            Self::CmaEs(search) => search.check(),
        }
    }

    /// The best bias that the search evaluates, or zeros if the objective is never defined.
    ///
    /// The settings must pass [`BiasSearch::check`], and `truth` holds one class per row.
    pub fn fit<'a>(
        &self,
        logits: &Matrix,
        truth: &[u32],
        objective: impl Into<Objective<'a>>,
        seed: Seed,
    ) -> Vec<f32> {
        assert_eq!(self.check(), Ok(()));
        let scorer = BiasScorer::new(logits, truth, objective);
        let costs = |biases: &Matrix| -> Vec<f64> {
            let merits = scorer.merits(biases).into_iter();
            merits.zip(biases.iter_rows()).map(cost).collect()
        };
        let classes = logits.columns();
        let best = match self {
            Self::Genetic(search) => search.minimize(classes, &costs, seed),
            Self::CmaEs(search) => search.minimize(classes, &costs, seed),
        };
        if best.cost == UNDEFINED {
            return vec![0.0; classes];
        }
        best.genes.iter().map(|&gene| gene as f32).collect()
    }
}

/// The cost of each row of a matrix of biases.
type Costs<'a> = &'a (dyn Fn(&Matrix) -> Vec<f64> + Sync);

/// The cost of a bias whose objective has no value.
const UNDEFINED: f64 = f64::MAX;

/// A bias and its cost.
#[derive(Debug, Clone)]
struct Individual {
    genes: Vec<f64>,
    cost: f64,
}

fn cost((merit, bias): (Option<f64>, &[f32])) -> f64 {
    let mean = bias.iter().copied().map(f64::from).sum::<f64>() / bias.len() as f64;
    let cost = merit.map(|merit| DRIFT_PENALTY * mean * mean - merit);
    cost.filter(|cost| cost.is_finite()).unwrap_or(UNDEFINED)
}

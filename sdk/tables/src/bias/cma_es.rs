//! The covariance matrix adaptation evolution strategy, from the `cmaes` crate.
//!
//! That crate calls the platform's `exp` and `ln`, and its matrix products use fused multiply-add
//! where the processor has it. Its parallel update sums in no fixed order, so it stays off.

use cmaes::{CMAESOptions, DVector};
use host_random::Seed;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Costs, Individual, MAX_GENERATIONS, UNDEFINED};
use crate::{Matrix, check_range};

/// The CMA-ES search. The defaults have the genetic search's budget.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CmaEs {
    /// The number of biases evaluated in a generation.
    pub population: usize,
    /// The most generations to run. The search ends sooner once it stalls.
    pub generations: usize,
    /// The standard deviation, around 0, of the first generation.
    pub spread: f64,
}

impl Default for CmaEs {
    fn default() -> Self {
        Self { population: 100, generations: 400, spread: 0.5 }
    }
}

impl CmaEs {
    /// Refuses settings that are out of range.
    pub fn check(&self) -> Result<(), String> {
        check_range("population", self.population, 4..=10_000)?;
        check_range("generations", self.generations, 1..=MAX_GENERATIONS)?;
        check_range("spread", self.spread, 0.001..=1_000.0)
    }

    pub(super) fn minimize(&self, classes: usize, costs: Costs, seed: Seed) -> Individual {
        let cost = |genes: &DVector<f64>| {
            costs(&Matrix::new(classes, genes.iter().map(|&gene| gene as f32).collect()))[0]
        };
        let mut search = CMAESOptions::new(vec![0.0; classes], self.spread)
            .population_size(self.population)
            .max_generations(self.generations)
            .parallel_update(false)
            .seed(seed.draws().bits())
            .build(cost)
            .expect("checked settings");
        let best = search.run_parallel().overall_best;
        Individual {
            cost: best.as_ref().map_or(UNDEFINED, |best| best.value),
            genes: best.map_or_else(Vec::new, |best| best.point.as_slice().to_vec()),
        }
    }
}

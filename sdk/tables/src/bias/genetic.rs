//! A real-coded genetic algorithm: JGG generations with AREX crossover.

use host_random::{Draws, Seed};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Costs, Individual, MAX_GENERATIONS};
use crate::{Matrix, check_range};

/// The genetic search. The defaults are those of Bengali.AI's 24th place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Genetic {
    /// The number of biases kept.
    pub population: usize,
    /// How many of them breed, and are replaced, in a generation.
    pub parents: usize,
    /// The number of biases evaluated in a generation.
    pub children: usize,
    /// The number of generations.
    pub generations: usize,
    /// The first population is uniform within this distance of 0. Later ones are unbounded.
    pub spread: f64,
    /// How fast the crossover's expansion rate adapts.
    pub adaptation: f64,
}

impl Default for Genetic {
    fn default() -> Self {
        Self {
            population: 600,
            parents: 20,
            children: 100,
            generations: 400,
            spread: 1.0,
            adaptation: 0.01,
        }
    }
}

impl Genetic {
    /// Refuses settings that are out of range.
    pub fn check(&self) -> Result<(), String> {
        check_range("parents", self.parents, 2..=1_000)?;
        check_range("population", self.population, self.parents..=100_000)?;
        check_range("children", self.children, self.parents..=10_000)?;
        check_range("generations", self.generations, 1..=MAX_GENERATIONS)?;
        check_range("spread", self.spread, 0.001..=1_000.0)?;
        check_range("adaptation", self.adaptation, 0.0..=1.0)
    }

    pub(super) fn minimize(&self, classes: usize, costs: Costs, seed: Seed) -> Individual {
        let mut draws = seed.with("population").draws();
        let founders = (0..self.population)
            .map(|_| (0..classes).map(|_| draws.uniform(-self.spread, self.spread)).collect());
        let mut population = evaluate(founders.collect(), costs);
        let mut best = population[ranking(&population)[0]].clone();
        let mut expansion = 1.0;

        for generation in 0..self.generations as u64 {
            let seed = seed.at(generation);
            let places = &seed.draws().permutation(self.population)[..self.parents];
            let family = Family::new(places.iter().map(|&place| &population[place]).collect());
            let breed = |child: usize| {
                let mix = self.mix(&mut seed.at(child as u64).draws());
                (family.child(&mix, expansion), mix)
            };
            let litter: Vec<_> = (0..self.children).into_par_iter().map(breed).collect();
            let (children, mixes): (_, Vec<_>) = litter.into_iter().unzip();
            let children = evaluate(children, costs);

            let survivors = &ranking(&children)[..self.parents];
            for (&place, &child) in places.iter().zip(survivors) {
                population[place].clone_from(&children[child]);
            }
            if children[survivors[0]].cost < best.cost {
                best.clone_from(&children[survivors[0]]);
            }
            let surviving_mixes: Vec<_> = survivors.iter().map(|&c| mixes[c].as_slice()).collect();
            expansion = self.adapt(expansion, &surviving_mixes);
        }
        best
    }

    /// How much of each parent's deviation a child gets.
    fn mix(&self, draws: &mut Draws) -> Vec<f64> {
        let deviation = 1.0 / ((self.parents - 1) as f64).sqrt();
        (0..self.parents).map(|_| deviation * draws.normal()).collect()
    }

    /// Widens the crossover while the survivors lie further to one side than chance would put them.
    fn adapt(&self, expansion: f64, mixes: &[&[f64]]) -> f64 {
        let count = self.parents as f64;
        let means = weighted_sum(mixes.iter().map(|&mix| (1.0 / count, mix)));
        let sum: f64 = means.iter().sum();
        let squares: f64 = means.iter().map(|mean| mean * mean).sum();
        let progress = count * squares - sum * sum;
        (expansion * (1.0 - self.adaptation + self.adaptation * progress).sqrt()).max(1.0)
    }
}

/// One generation's parents.
struct Family {
    /// Their mean, weighted by rank toward the better ones.
    centre: Vec<f64>,
    /// Each parent less their plain mean.
    deviations: Vec<Vec<f64>>,
}

impl Family {
    fn new(mut parents: Vec<&Individual>) -> Self {
        parents.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let count = parents.len() as f64;
        let genes = || parents.iter().map(|parent| parent.genes.as_slice());
        let by_rank =
            (0_u32..).map(|rank| 2.0 * (count - f64::from(rank)) / (count * (count + 1.0)));
        let mean = weighted_sum(genes().map(|genes| (1.0 / count, genes)));
        let deviation = |genes: &[f64]| genes.iter().zip(&mean).map(|(x, mean)| x - mean).collect();
        Self {
            centre: weighted_sum(by_rank.zip(genes())),
            deviations: genes().map(deviation).collect(),
        }
    }

    fn child(&self, mix: &[f64], expansion: f64) -> Vec<f64> {
        let steps = mix.iter().zip(&self.deviations);
        let steps = steps.map(|(share, deviation)| (expansion * share, deviation.as_slice()));
        weighted_sum(steps.chain([(1.0, self.centre.as_slice())]))
    }
}

fn weighted_sum<'a>(terms: impl Iterator<Item = (f64, &'a [f64])>) -> Vec<f64> {
    let mut sums = Vec::new();
    for (weight, vector) in terms {
        sums.resize(vector.len(), 0.0);
        for (sum, value) in sums.iter_mut().zip(vector) {
            *sum += weight * value;
        }
    }
    sums
}

fn evaluate(genomes: Vec<Vec<f64>>, costs: Costs) -> Vec<Individual> {
    let classes = genomes[0].len();
    let mut values = Vec::with_capacity(genomes.len() * classes);
    for genes in &genomes {
        values.extend(genes.iter().map(|&gene| gene as f32));
    }
    let costs = costs(&Matrix::new(classes, values));
    let pairs = genomes.into_iter().zip(costs);
    pairs.map(|(genes, cost)| Individual { genes, cost }).collect()
}

/// Indices from the best to the worst, the earlier first on a tie.
fn ranking(individuals: &[Individual]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..individuals.len()).collect();
    order.sort_by(|&a, &b| individuals[a].cost.total_cmp(&individuals[b].cost));
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_starts_from_the_rank_weighted_centre() {
        let parent = |gene, cost| Individual { genes: vec![gene], cost };
        let (worst, best, middle) = (parent(0.0, 3.0), parent(12.0, 1.0), parent(6.0, 2.0));
        let family = Family::new(vec![&worst, &best, &middle]);
        // The centre is 12/2 + 6/3 + 0/6 = 8, and the deviations are 6, 0 and -6.
        let child = family.child(&[0.5, 9.0, 0.25], 2.0);
        assert!((child[0] - 11.0).abs() < 1e-12, "{child:?}");
    }

    #[test]
    fn the_expansion_rate_follows_the_survivors_and_stays_above_one() {
        let search = Genetic { parents: 2, adaptation: 0.5, ..Genetic::default() };
        // Mean mixes of 2 and -1 give 2 * 5 - 1 = 9.
        assert_eq!(search.adapt(2.0, &[&[3.0, -2.0], &[1.0, 0.0]]), 2.0 * 5.0_f64.sqrt());
        assert_eq!(search.adapt(1.2, &[&[1.0, -1.0], &[-1.0, 1.0]]), 1.0);
    }
}

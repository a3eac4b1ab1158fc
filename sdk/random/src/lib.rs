//! Random draws that depend only on a named path from a seed.
//!
//! There is no shared generator, so threads cannot change a result and a checkpoint has no
//! generator state to save. The distributions are spelled out here because `rand_distr` calls the
//! platform's libm and may change its streams between releases.
//!
//! ```
//! use host_random::Seed;
//!
//! let sample = Seed::new(0).with("train/fold-0").at(3).with("leaf.jpg");
//! let angle = sample.with("rotate").draws().uniform(-5.0, 5.0);
//! assert_eq!(angle, sample.with("rotate").draws().uniform(-5.0, 5.0));
//! ```

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};
use sha2::{Digest, Sha256};

/// A place in the tree of random streams.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seed([u8; 32]);

impl Seed {
    /// The root of the tree. Zero is a seed like any other.
    pub fn new(seed: u64) -> Self {
        Self([0; 32]).at(seed)
    }

    /// The branch for a name: a task, a sample's id or a purpose.
    pub fn with(&self, name: &str) -> Self {
        self.branch(b'n', name.as_bytes())
    }

    /// The branch for a number: an epoch or a step.
    pub fn at(&self, index: u64) -> Self {
        self.branch(b'i', &index.to_le_bytes())
    }

    /// This place's stream, from its start.
    pub fn draws(&self) -> Draws {
        Draws(Xoshiro256PlusPlus::from_seed(self.0))
    }

    fn branch(&self, kind: u8, label: &[u8]) -> Self {
        let hasher = Sha256::new().chain_update(self.0).chain_update([kind]);
        Self(hasher.chain_update(label).finalize().into())
    }
}

/// A stream of random values.
#[derive(Debug, Clone)]
pub struct Draws(Xoshiro256PlusPlus);

impl Draws {
    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform in `[0, 1)`.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// Uniform in `[low, high)`.
    #[inline]
    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.unit()
    }

    /// True with the given probability.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    /// Uniform in `0..count`, or 0 if that range is empty.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    /// Standard normal, by the Box-Muller transform.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * libm::log(1.0 - self.unit())).sqrt();
        radius * libm::cos(std::f64::consts::TAU * self.unit())
    }

    /// Beta with two positive shapes.
    pub fn beta(&mut self, alpha: f64, beta: f64) -> f64 {
        let (first, second) = (self.log_gamma(alpha), self.log_gamma(beta));
        1.0 / (1.0 + libm::exp(second - first))
    }

    /// Puts the items in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// The numbers `0..count` in a uniformly random order.
    pub fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        self.shuffle(&mut order);
        order
    }

    /// Marsaglia and Tsang's method. Logarithms keep small shapes from underflowing.
    fn log_gamma(&mut self, shape: f64) -> f64 {
        assert!(shape > 0.0 && shape.is_finite(), "a shape must be positive");
        if shape < 1.0 {
            return self.log_gamma(shape + 1.0) + libm::log(1.0 - self.unit()) / shape;
        }
        let offset = shape - 1.0 / 3.0;
        loop {
            let normal = self.normal();
            let root = 1.0 + normal / (9.0 * offset).sqrt();
            let cube = root * root * root;
            let bound = normal * normal / 2.0 + offset * (1.0 - cube + libm::log(cube));
            if cube > 0.0 && libm::log(1.0 - self.unit()) < bound {
                return libm::log(offset * cube);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_moments(mut draw: impl FnMut(&mut Draws) -> f64, mean: f64, variance: f64) {
        let mut draws = Seed::new(0).draws();
        let values: Vec<f64> = (0..100_000).map(|_| draw(&mut draws)).collect();
        let count = values.len() as f64;
        let found = values.iter().sum::<f64>() / count;
        let spread = values.iter().map(|v| (v - mean) * (v - mean)).sum::<f64>() / count;
        assert!((found - mean).abs() < 0.015 * variance.sqrt(), "{found}");
        assert!((spread / variance - 1.0).abs() < 0.02, "{spread}");
    }

    #[test]
    fn distributions_have_their_textbook_moments() {
        assert_moments(|d| d.uniform(2.0, 8.0), 5.0, 3.0);
        assert_moments(|d| d.below(7) as f64, 3.0, 4.0);
        assert_moments(Draws::normal, 0.0, 1.0);
        assert_moments(|d| d.beta(2.0, 6.0), 0.25, 1.0 / 48.0);
        assert_moments(|d| d.beta(0.2, 0.2), 0.5, 1.0 / 5.6);
        assert_moments(|d| d.permutation(5)[0] as f64, 2.0, 2.0);
    }

    #[test]
    fn paths_that_join_to_the_same_text_stay_apart() {
        let root = Seed::new(0);
        assert_ne!(root.with("ab").with("c"), root.with("a").with("bc"));
        assert_ne!(root.at(0), root.with("\0\0\0\0\0\0\0\0"));
        assert_ne!(root, Seed::new(1));
    }
}

//! DropBlock: dropout of whole squares of a feature map.

use host_random::Draws;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::Tensor;

use crate::{Pass, STAGES};

const LARGEST_SIZE: usize = 1024;

/// Zeroes random squares in all channels of the early maps, and scales the rest up.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DropBlock {
    /// The fraction that would be dropped if squares never overlapped or crossed an edge.
    pub rate: f64,
    /// The squares' side after the stem, after stage 1, and so on. 0 skips a place.
    pub sizes: Vec<usize>,
}

impl Default for DropBlock {
    fn default() -> Self {
        Self { rate: 0.2, sizes: vec![10, 5, 5] }
    }
}

impl DropBlock {
    /// Refuses values out of range.
    pub fn check(&self) -> Result<(), String> {
        let Self { rate, sizes } = self;
        if !(0.0..1.0).contains(rate) {
            return Err(format!("`rate` must be at least 0 and below 1, not {rate}"));
        }
        let places = STAGES + 1;
        if !(1..=places).contains(&sizes.len()) || sizes.iter().any(|&size| size > LARGEST_SIZE) {
            return Err(format!(
                "`sizes` must be 1 to {places} sides of 0 to {LARGEST_SIZE}, not {sizes:?}"
            ));
        }
        Ok(())
    }

    /// Applies it to the maps after the stem (place 0) or after a stage (its number).
    pub fn apply(&self, maps: Tensor, place: usize, pass: &Pass) -> Tensor {
        let Some(side) = self.sizes.get(place).copied().filter(|&side| side > 0) else {
            return maps;
        };
        let (rate, shape) = (self.rate, [0, 2, 3].map(|axis| maps.size()[axis] as usize));
        let draw = move |draws| mask(shape, side, rate, draws);
        match pass.drawn(&format!("drop_block.{place}"), maps.device(), draw) {
            Some(mask) => &maps * mask.to_kind(maps.kind()),
            None => maps,
        }
    }
}

/// The factor of each position, as N×1×H×W.
fn mask([samples, height, width]: [usize; 3], side: usize, rate: f64, mut draws: Draws) -> Tensor {
    let probability = rate / (side * side) as f64;
    // An even square reaches one pixel further down and right.
    let span = |centre: usize, limit: usize| {
        centre.saturating_sub((side - 1) / 2)..limit.min(centre + side / 2 + 1)
    };

    let mut mask = vec![1_f32; samples * height * width];
    for plane in mask.chunks_mut(height * width) {
        for centre in (0..height * width).filter(|_| draws.chance(probability)) {
            for row in span(centre / width, height) {
                plane[row * width..][span(centre % width, width)].fill(0.0);
            }
        }
    }
    let kept = mask.iter().filter(|&&factor| factor > 0.0).count();
    let scale = mask.len() as f64 / kept.max(1) as f64;
    (Tensor::from_slice(&mask) * scale).view([-1, 1, height as i64, width as i64])
}

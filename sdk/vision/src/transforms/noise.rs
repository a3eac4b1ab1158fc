//! Steps that add normal noise.

use std::f64::consts::SQRT_2;
use std::sync::LazyLock;

use host_random::Draws;

use super::Transform;
use crate::canvas::Canvas;
use crate::kernels::nearest;
use crate::parameters::{Range, parameters};

const LEVELS: usize = 4096;

/// The middles of equally likely slices of the standard normal, so that a draw is one look-up.
static QUANTILES: LazyLock<[f32; LEVELS]> = LazyLock::new(|| {
    std::array::from_fn(|level| {
        let target = (2 * level + 1) as f64 / LEVELS as f64 - 1.0;
        let halve = |(low, high): (f64, f64), _| {
            let middle = f64::midpoint(low, high);
            if libm::erf(middle / SQRT_2) < target { (middle, high) } else { (low, middle) }
        };
        (0..24).fold((-4.0, 4.0), halve).0 as f32
    })
});

/// Adds one rounded draw to each run of `SHARED` values.
fn add_noise<const SHARED: usize>(canvas: &mut Canvas, sigma: f64, draws: &mut Draws) {
    let levels = QUANTILES.map(|quantile| nearest(quantile * sigma as f32) as i16);
    canvas.edit(|image, _| {
        let mut noise = [[0; SHARED]; 256];
        for block in image.pixels_mut().chunks_mut(noise.len() * SHARED) {
            for four in noise.as_chunks_mut::<4>().0 {
                let bits = draws.bits();
                *four = std::array::from_fn(|part| {
                    [levels[(bits >> (16 * part)) as usize % LEVELS]; SHARED]
                });
            }
            for (value, noise) in block.iter_mut().zip(noise.as_flattened()) {
                *value = (i16::from(*value) + noise).clamp(0, 255) as u8;
            }
        }
    });
}

parameters! {
    /// Normal noise that a pixel's channels share.
    AdditiveNoise {
        /// The deviation, in 8-bit levels.
        sigma: Range = Range(2.55, 12.75), within 0.0..=255.0;
    }
}

impl Transform for AdditiveNoise {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let sigma = self.sigma.draw(draws);
        match canvas.channels() {
            1 => add_noise::<1>(canvas, sigma, draws),
            _ => add_noise::<3>(canvas, sigma, draws),
        }
    }

    fn is_random(&self) -> bool {
        true
    }
}

parameters! {
    /// Normal noise drawn for each channel of each pixel.
    GaussianNoise {
        /// The variance, in squared 8-bit levels.
        variance: Range = Range(10.0, 50.0), within 0.0..=65_025.0;
    }
}

impl Transform for GaussianNoise {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        add_noise::<1>(canvas, self.variance.draw(draws).sqrt(), draws);
    }

    fn is_random(&self) -> bool {
        true
    }
}

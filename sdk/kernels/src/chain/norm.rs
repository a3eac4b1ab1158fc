//! Batch norm as an affine map of each channel, from a batch's statistics or from the running ones.

use tch::Tensor;

use crate::bridge::{edit_alike, values};
use crate::lanes::{LANES, Lanes};
use crate::region::{Part, Region};
use crate::run::for_pixels;
use crate::width::vectorized;

/// A batch norm's tensors, each with a value for each channel.
#[derive(Debug, Clone, Copy)]
pub struct Norm<'a> {
    /// The scale.
    pub weight: &'a Tensor,
    /// The shift.
    pub bias: &'a Tensor,
    /// The running mean and variance, which training moves.
    pub running: [&'a Tensor; 2],
    /// How far training moves them towards the batch's.
    pub momentum: f64,
    /// Added to the variance.
    pub epsilon: f64,
}

/// `(x - centre) * scale + shift` for a block. Centring first keeps a large mean exact.
#[derive(Clone, Copy)]
pub struct Affine {
    pub centre: Lanes,
    pub scale: Lanes,
    pub shift: Lanes,
    /// One over the deviation.
    pub inverse: Lanes,
}

impl Norm<'_> {
    pub(super) fn fixed(self) -> Vec<Affine> {
        let [mean, variance] = self.running.map(values);
        self.affine(&mean, &variance)
    }

    /// By the [`moments`] of a batch with more than one pixel, which move the running statistics.
    pub(super) fn of_batch(self, parts: &[Part]) -> Vec<Affine> {
        let (count, channels) =
            (parts.iter().map(|part| part.pixels).sum::<usize>(), self.weight.numel());
        let [mean, variance] =
            vectorized!(|_simd| pooled_moments(parts, count)).map(|it| Lanes::join(it, channels));
        let unbiased = (count as f64 / (count - 1) as f64) as f32;
        let follow = |running: [&mut [f32]; 2]| {
            for (running, (seen, factor)) in
                running.into_iter().zip([(&mean, 1.0), (&variance, unbiased)])
            {
                for (running, seen) in running.iter_mut().zip(seen) {
                    *running += (seen * factor - *running) * self.momentum as f32;
                }
            }
        };
        // SAFETY: a chain holds no slice between two sweeps, and `follow` uses only those it is given.
        #[expect(unsafe_code)]
        let moved = unsafe { edit_alike(self.running, follow) };
        assert!(moved, "running statistics are float32 tensors of their own");
        self.affine(&mean, &variance)
    }

    fn affine(self, mean: &[f32], variance: &[f32]) -> Vec<Affine> {
        let (weight, bias, epsilon) = (values(self.weight), values(self.bias), self.epsilon as f32);
        let blocks = Lanes::split(mean).zip(Lanes::split(variance));
        let affine = |((centre, variance), (weight, shift)): ((Lanes, Lanes), (Lanes, Lanes))| {
            let inverse = Lanes::from_fn(|lane| (variance.0[lane] + epsilon).sqrt().recip());
            Affine { centre, scale: weight * inverse, shift, inverse }
        };
        blocks.zip(Lanes::split(&weight).zip(Lanes::split(&bias))).map(affine).collect()
    }
}

/// Sums the distances from a part's first pixel and their squares. About zero, a large mean would
/// swallow the variance.
pub fn moments(values: &[f32], region: &Region, part: &mut Part) {
    let sums = part.sums_mut::<3>(region);
    vectorized!(|simd| for run in region.runs() {
        let origin = Lanes::load(&values[run.block * LANES..]);
        let [mut first, mut second] = [Lanes::ZERO.vector(simd); 2];
        for_pixels!(simd, run, |at| {
            let distance = at.load(values) - origin;
            distance.add_to(&mut first, 1.0);
            distance.add_to(&mut second, distance);
        });
        let sums = &mut sums[run.block];
        sums[0] = origin;
        sums[1].take_in(first);
        sums[2].take_in(second);
    });
}

/// The mean and the biased variance of each block.
#[inline(always)]
fn pooled_moments(parts: &[Part], count: usize) -> [Vec<Lanes>; 2] {
    let share = (count as f32).recip();
    let rough: Vec<Lanes> = parts[0].sums().iter().map(|&[origin, _, _]| origin).collect();
    let mut mean = vec![Lanes::ZERO; rough.len()];
    for part in parts {
        for ((sum, &rough), &[origin, first, _]) in mean.iter_mut().zip(&rough).zip(part.sums()) {
            *sum += (origin - rough) * part.pixels as f32 + first;
        }
    }
    for (mean, rough) in mean.iter_mut().zip(rough) {
        *mean = *mean * share + rough;
    }
    let mut variance = vec![Lanes::ZERO; mean.len()];
    for part in parts {
        for ((sum, &mean), &[origin, first, second]) in
            variance.iter_mut().zip(&mean).zip(part.sums())
        {
            let offset = origin - mean;
            *sum += offset * (offset * part.pixels as f32 + first + first) + second;
        }
    }
    for variance in &mut variance {
        *variance = Lanes::from_fn(|lane| variance.0[lane].abs() * share);
    }
    [mean, variance]
}

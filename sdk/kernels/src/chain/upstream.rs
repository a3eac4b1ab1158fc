//! The way back through a gate, an activation and a norm, which works their values out again.

use super::pending::{Activated, Pending};
use crate::bridge::{Maps, Shape};
use crate::curve::for_curve;
use crate::lanes::Lanes;
use crate::region::{Part, Region, Source};
use crate::run::{Canvas, for_pixels};
use crate::width::vectorized;

/// With `g` the gradient of a pending value, `s` the activation's slope and `c` the centred raw
/// value: the sums of `g·activation`, `g·s`, `g·s·c`, `s` and `s·c`.
type Tally = [Lanes; 5];

pub fn tally(gradient: &[f32], pending: &Pending, region: &Region, part: &mut Part) {
    let (raw, all) = (&pending.raw.values()[region.start()..], part.sums_mut::<5>(region));
    for_curve!(pending.rule.curve, CURVE => vectorized!(|simd| for run in region.runs() {
        let (affine, mut sums) = (pending.rule.affine[run.block], [Lanes::ZERO.vector(simd); 5]);
        for_pixels!(simd, run, |at| {
            let (raw, gradient) = (at.fetch(raw), at.load(gradient));
            let Activated { centred, value, slope } = affine.activate(CURVE, raw);
            let tilted = slope * centred;
            gradient.add_to(&mut sums[0], value);
            gradient.add_to(&mut sums[1], slope);
            gradient.add_to(&mut sums[2], tilted);
            slope.add_to(&mut sums[3], 1.0);
            tilted.add_to(&mut sums[4], 1.0);
        });
        for (total, sum) in all[run.block].iter_mut().zip(&sums) {
            total.take_in(*sum);
        }
    }));
}

/// The gradient of a gate's factors, from one image's [`tally`].
pub fn of_gate(image: &Part) -> impl Iterator<Item = Lanes> {
    image.sums().iter().map(|tally: &Tally| tally[0])
}

/// The gradient of a convolution's raw output, from that of the pending value.
pub struct Upstream {
    gradient: Maps,
    pending: Pending,
    /// For each image's blocks, what reaches every pixel through the gate's means.
    through_means: Option<Vec<Lanes>>,
    /// What the statistics absorb of the gradient: its mean, and its trend along the raw values.
    absorbed: Vec<[Lanes; 2]>,
}

impl Upstream {
    /// Also gives the gradients of the norm's weight and bias. `images` have a [`tally`] each.
    pub fn new(
        gradient: Maps,
        pending: Pending,
        images: &[Part],
        through_means: Option<Vec<Lanes>>,
    ) -> (Self, [Vec<f32>; 2]) {
        let (channels, share) = (gradient.channels(), (gradient.pixels() as f32).recip());
        let mut this = Self { gradient, pending, through_means, absorbed: Vec::new() };
        let (totals, affine) = (this.totals(images), &this.pending.rule.affine);
        let blocks = || {
            totals
                .iter()
                .zip(affine)
                .map(|(&[plain, centred], it)| (plain, centred * it.inverse, it.inverse))
        };
        this.absorbed = blocks()
            .map(|(bias, weight, inverse)| [bias * share, weight * inverse * share])
            .collect();
        let of_weight = Lanes::join(blocks().map(|(_, weight, _)| weight), channels);
        let of_bias = Lanes::join(blocks().map(|(bias, _, _)| bias), channels);
        (this, [of_weight, of_bias])
    }

    /// The factor and the term that take a gradient back through the gate.
    #[inline(always)]
    fn ungating(&self, image: usize, block: usize) -> (Lanes, Lanes) {
        let (rule, terms) = (&self.pending.rule, self.through_means.as_ref());
        let term = terms.map_or(&Lanes::ZERO, |terms| &terms[image * rule.affine.len() + block]);
        (rule.gate_of(image, block), *term)
    }

    /// The sums of the gradient before the activation: plain, and times the centred raw value.
    fn totals(&self, images: &[Part]) -> Vec<[Lanes; 2]> {
        let mut totals = vec![[Lanes::ZERO; 2]; self.pending.rule.affine.len()];
        for part in images {
            for (block, (total, tally)) in totals.iter_mut().zip(part.sums::<5>()).enumerate() {
                let (factor, term) = self.ungating(part.image, block);
                total[0] += factor * tally[1] + term * tally[3];
                total[1] += factor * tally[2] + term * tally[4];
            }
        }
        totals
    }
}

impl Source for Upstream {
    fn shape(&self) -> Shape {
        self.gradient.shape()
    }

    fn read(&self, region: &Region, mut canvas: Canvas<'_>) {
        let Self { gradient, pending: Pending { raw, rule }, absorbed, .. } = self;
        let [gradient, raw] = [gradient, raw].map(|it| &it.values()[region.start()..]);
        for_curve!(rule.curve, CURVE => vectorized!(|simd| for run in region.runs() {
            let (affine, [mean, trend]) = (rule.affine[run.block], absorbed[run.block]);
            let (factor, term) = self.ungating(region.image, run.block);
            for_pixels!(simd, run, |at| {
                let (raw, gradient) = (at.fetch(raw), at.fetch(gradient));
                let Activated { centred, slope, .. } = affine.activate(CURVE, raw);
                let bent = gradient.mul_add(factor, term) * slope;
                canvas.paint(at, (bent - centred.mul_add(trend, mean)) * affine.scale);
            });
        }));
    }
}

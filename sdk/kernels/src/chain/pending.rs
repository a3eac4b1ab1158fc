//! A convolution's output with its norm, activation and gate still to be applied.

use fearless_simd::Simd;

use super::norm::Affine;
use crate::Curve;
use crate::bridge::{Maps, Shape};
use crate::curve::for_curve;
use crate::lanes::Lanes;
use crate::pack::Pack;
use crate::region::{Part, Region, Source};
use crate::run::{Canvas, for_pixels};
use crate::width::vectorized;

/// `curve(affine(x)) * gate`.
pub struct Rule {
    pub affine: Vec<Affine>,
    pub curve: Curve,
    /// The blocks of each image.
    pub gate: Option<Vec<Lanes>>,
}

impl Rule {
    /// The rule that changes nothing.
    pub fn identity(blocks: usize) -> Self {
        let affine = Affine {
            centre: Lanes::ZERO,
            scale: Lanes::ONE,
            shift: Lanes::ZERO,
            inverse: Lanes::ONE,
        };
        Self { affine: vec![affine; blocks], curve: Curve::Identity, gate: None }
    }

    #[inline(always)]
    pub fn gate_of(&self, image: usize, block: usize) -> Lanes {
        *self.gate.as_ref().map_or(&Lanes::ONE, |gate| &gate[image * self.affine.len() + block])
    }
}

/// What a norm and an activation make of a block.
pub struct Activated<P> {
    /// The block less its channels' means.
    pub centred: P,
    pub value: P,
    pub slope: P,
}

impl Affine {
    #[inline(always)]
    pub fn activate<S: Simd, const N: usize>(
        &self,
        curve: Curve,
        raw: Pack<S, N>,
    ) -> Activated<Pack<S, N>> {
        let centred = raw - self.centre;
        let (value, slope) = curve.at(centred.mul_add(self.scale, self.shift));
        Activated { centred, value, slope }
    }
}

pub struct Pending {
    pub raw: Maps,
    pub rule: Rule,
}

impl Source for Pending {
    fn shape(&self) -> Shape {
        self.raw.shape()
    }

    fn read(&self, region: &Region, mut canvas: Canvas<'_>) {
        let (raw, rule) = (&self.raw.values()[region.start()..], &self.rule);
        for_curve!(rule.curve, CURVE => vectorized!(|simd| for run in region.runs() {
            let (affine, gate) = (rule.affine[run.block], rule.gate_of(region.image, run.block));
            for_pixels!(simd, run, |at| {
                canvas.paint(at, affine.activate(CURVE, at.fetch(raw)).value * gate);
            });
        }));
    }
}

/// Applies a rule in place, and sums the results.
pub fn settle(values: &mut [f32], rule: &Rule, region: &Region, part: &mut Part) {
    let sums = part.sums_mut::<1>(region);
    for_curve!(rule.curve, CURVE => vectorized!(|simd| for run in region.runs() {
        let (affine, gate) = (rule.affine[run.block], rule.gate_of(region.image, run.block));
        let mut sum = Lanes::ZERO.vector(simd);
        for_pixels!(simd, run, |at| {
            let value = affine.activate(CURVE, at.fetch(values)).value * gate;
            at.store(values, value);
            value.add_to(&mut sum, 1.0);
        });
        sums[run.block][0].take_in(sum);
    }));
}

/// Sums what a rule gives before its gate.
pub fn pool(raw: &[f32], rule: &Rule, region: &Region, part: &mut Part) {
    let sums = part.sums_mut::<1>(region);
    for_curve!(rule.curve, CURVE => vectorized!(|simd| for run in region.runs() {
        let (affine, mut sum) = (rule.affine[run.block], Lanes::ZERO.vector(simd));
        for_pixels!(simd, run, |at| affine.activate(CURVE, at.fetch(raw)).value.add_to(&mut sum, 1.0));
        sums[run.block][0].take_in(sum);
    }));
}

//! Batch norm, a residual and an activation in one. The backward pass works the activation out again.

use tch::Tensor;

use crate::bridge::{Maps, differentiable, in_parallel, values};
use crate::curve::for_curve;
use crate::sweep::Sweep;
use crate::{Curve, vectorized};

/// The mean and the biased variance of each channel of a batch.
#[derive(Debug)]
pub struct Statistics {
    /// The mean.
    pub mean: Tensor,
    /// The variance.
    pub variance: Tensor,
}

/// `(x - centre) * scale + shift`, each spread over a row. Centring first keeps a large mean exact.
struct Affine {
    centre: Vec<f32>,
    scale: Vec<f32>,
    shift: Vec<f32>,
}

/// `curve(norm(maps) + residual)`, by the batch's own statistics.
pub fn normalize(
    maps: &Tensor,
    [weight, bias]: [&Tensor; 2],
    epsilon: f64,
    residual: Option<&Tensor>,
    curve: Curve,
) -> (Tensor, Statistics) {
    let (input, added) = (Maps::of(maps), residual.map(Maps::of));
    let (sweep, [mean, variance]) = (Sweep::new(input.channels()), moments(&input));
    let inverse: Vec<f64> =
        variance.iter().map(|variance| (variance + epsilon).sqrt().recip()).collect();
    let narrow = |values: &[f64]| values.iter().map(|&value| value as f32).collect::<Vec<_>>();
    let affine = Affine {
        centre: sweep.spread(narrow(&mean)),
        scale: sweep.spread(values(weight).into_iter().zip(narrow(&inverse)).map(|(a, b)| a * b)),
        shift: sweep.spread(values(bias)),
    };
    let mut output = Maps::empty(input.shape);
    let (all, residuals) = (input.values(), added.as_ref().map(Maps::values));
    in_parallel(output.values_mut().chunks_mut(sweep.job).zip(0..), |(output, job)| {
        let part = job * sweep.job..job * sweep.job + output.len();
        activate(output, Some(&all[part.clone()]), residuals.map(|it| &it[part]), &affine, curve);
    });

    let inputs: Vec<_> = [maps, weight, bias].into_iter().chain(residual).collect();
    let backward = move |gradient: &Tensor| {
        backward(&Maps::of(gradient), &input, added.as_ref(), &affine, &inverse, curve)
    };
    let [mean, variance] = [mean, variance].map(|values| Tensor::from_slice(&narrow(&values)));
    (differentiable(output.into_tensor(), &inputs, backward), Statistics { mean, variance })
}

/// Turns the maps into `curve(maps * scale + shift + residual)`, where no gradient is needed.
#[expect(clippy::needless_pass_by_value, reason = "the maps are overwritten")]
pub fn activate_in_place(
    maps: Tensor,
    [scale, shift]: [&Tensor; 2],
    residual: Option<&Tensor>,
    curve: Curve,
) -> Tensor {
    let (mut maps, added) = (Maps::of(&maps), residual.map(Maps::of));
    let (sweep, residuals) = (Sweep::new(maps.channels()), added.as_ref().map(Maps::values));
    let affine = Affine {
        centre: vec![0.0; sweep.row],
        scale: sweep.spread(values(scale)),
        shift: sweep.spread(values(shift)),
    };
    in_parallel(maps.values_mut().chunks_mut(sweep.job).zip(0..), |(maps, job)| {
        activate(maps, None, residuals.map(|it| &it[job * sweep.job..]), &affine, curve);
    });
    maps.into_tensor()
}

fn moments(maps: &Maps) -> [Vec<f64>; 2] {
    let (sweep, all) = (Sweep::new(maps.channels()), maps.values());
    // Sums of squares are taken about the first pixel, or a large mean would swallow the variance.
    let origin = sweep.spread(all[..maps.channels()].iter().copied());
    let sums = in_parallel(all.chunks(sweep.job), |job| powers(job, &origin));
    let count = (all.len() / maps.channels()) as f64;
    let [first, second] = [0, 1].map(|power| sweep.totals(sums.iter().map(|sums| &sums[power])));
    let mean = first.iter().zip(&origin).map(|(sum, &origin)| f64::from(origin) + sum / count);
    let variance = first
        .iter()
        .zip(second)
        .map(|(sum, squares)| ((squares - sum * sum / count) / count).abs());
    [mean.collect(), variance.collect()]
}

fn backward(
    gradient: &Maps,
    input: &Maps,
    residual: Option<&Maps>,
    affine: &Affine,
    inverse: &[f64],
    curve: Curve,
) -> Vec<Option<Tensor>> {
    let (sweep, inputs, residuals) =
        (Sweep::new(input.channels()), input.values(), residual.map(Maps::values));
    let (mut bent, incoming) = (Maps::empty(input.shape), gradient.values());
    let sums = in_parallel(bent.values_mut().chunks_mut(sweep.job).zip(0..), |(bent, job)| {
        let start = job * sweep.job;
        bend(
            bent,
            &incoming[start..],
            &inputs[start..],
            residuals.map(|it| &it[start..]),
            affine,
            curve,
        )
    });
    let [plain, centred] = [0, 1].map(|kind| sweep.totals(sums.iter().map(|sums| &sums[kind])));
    let count = (inputs.len() / input.channels()) as f64;
    let mean = sweep.spread(plain.iter().map(|sum| (sum / count) as f32));
    let trend =
        sweep.spread(centred.iter().zip(inverse).map(|(sum, it)| (sum * it * it / count) as f32));

    // The gradient before the activation is the residual's. Without one, it is overwritten.
    let (mut of_input, of_residual) =
        if residual.is_some() { (Maps::empty(input.shape), Some(bent)) } else { (bent, None) };
    let source = of_residual.as_ref().map(Maps::values);
    in_parallel(of_input.values_mut().chunks_mut(sweep.job).zip(0..), |(gradient, job)| {
        let start = job * sweep.job;
        project(gradient, source.map(|it| &it[start..]), &inputs[start..], affine, [&mean, &trend]);
    });
    let tensor = |values: Vec<f32>| Some(Tensor::from_slice(&values));
    let of_weight =
        tensor(centred.iter().zip(inverse).map(|(sum, inverse)| (sum * inverse) as f32).collect());
    let of_bias = tensor(plain.iter().map(|&sum| sum as f32).collect());
    vec![Some(of_input.into_tensor()), of_weight, of_bias, of_residual.map(Maps::into_tensor)]
}

vectorized! {
    /// The sums of the distances from the origin, and of their squares.
    fn powers(job: &[f32], origin: &[f32]) -> [Vec<f32>; 2] {
        let [mut first, mut second] = [0; 2].map(|_| vec![0.0_f32; origin.len()]);
        for row in job.chunks(origin.len()) {
            for (((first, second), value), origin) in first.iter_mut().zip(&mut second).zip(row).zip(origin) {
                let distance = value - origin;
                *first += distance;
                *second = distance.mul_add(distance, *second);
            }
        }
        [first, second]
    }
}

vectorized! {
    /// Without an input, it takes the output's own values.
    fn activate(output: &mut [f32], input: Option<&[f32]>, residual: Option<&[f32]>, affine: &Affine, curve: Curve) {
        let (width, zeros) = (affine.scale.len(), vec![0.0; affine.scale.len()]);
        for (row, start) in output.chunks_mut(width).zip((0..).step_by(width)) {
            let length = row.len();
            if let Some(input) = input {
                row.copy_from_slice(&input[start..][..length]);
            }
            let added = &residual.map_or(&zeros[..], |it| &it[start..])[..length];
            let [centre, scale, shift] = [&affine.centre[..length], &affine.scale[..length], &affine.shift[..length]];
            for_curve!(curve, CURVE => for at in 0..length {
                row[at] = CURVE.at((row[at] - centre[at]).mul_add(scale[at], shift[at]) + added[at]).0;
            });
        }
    }
}

vectorized! {
    /// Takes the gradient back through the activation, and sums it plain and times the centred input.
    fn bend(bent: &mut [f32], gradient: &[f32], input: &[f32], residual: Option<&[f32]>, affine: &Affine, curve: Curve) -> [Vec<f32>; 2] {
        let width = affine.scale.len();
        let [mut plain, mut centred, zeros] = [0; 3].map(|_| vec![0.0_f32; width]);
        for (row, start) in bent.chunks_mut(width).zip((0..).step_by(width)) {
            let length = row.len();
            let (gradient, input) = (&gradient[start..][..length], &input[start..][..length]);
            let added = &residual.map_or(&zeros[..], |it| &it[start..])[..length];
            let [centre, scale, shift] = [&affine.centre[..length], &affine.scale[..length], &affine.shift[..length]];
            for_curve!(curve, CURVE => for at in 0..length {
                row[at] = gradient[at] * CURVE.at((input[at] - centre[at]).mul_add(scale[at], shift[at]) + added[at]).1;
            });
            let (plain, centred) = (&mut plain[..length], &mut centred[..length]);
            for at in 0..length {
                plain[at] += row[at];
                centred[at] = row[at].mul_add(input[at] - centre[at], centred[at]);
            }
        }
        [plain, centred]
    }
}

vectorized! {
    /// Removes from the gradient what the statistics absorb: its mean, and its trend along the input.
    fn project(gradient: &mut [f32], source: Option<&[f32]>, input: &[f32], affine: &Affine, absorbed: [&[f32]; 2]) {
        let width = affine.scale.len();
        for (row, start) in gradient.chunks_mut(width).zip((0..).step_by(width)) {
            let length = row.len();
            if let Some(source) = source {
                row.copy_from_slice(&source[start..][..length]);
            }
            let (input, mean, trend) = (&input[start..][..length], &absorbed[0][..length], &absorbed[1][..length]);
            let (centre, scale) = (&affine.centre[..length], &affine.scale[..length]);
            for at in 0..length {
                row[at] = (centre[at] - input[at]).mul_add(trend[at], row[at] - mean[at]) * scale[at];
            }
        }
    }
}

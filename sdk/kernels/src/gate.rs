//! Squeeze and excitation: each image's channels, scaled by a function of their means.

use std::sync::mpsc;

use tch::Tensor;

use crate::bridge::{Maps, differentiable, in_parallel, values};
use crate::sweep::Sweep;
use crate::vectorized;

/// `maps * excite(means)`, where `excite` turns N×C means into N×C factors in plain tch.
pub fn gated(maps: &Tensor, excite: impl FnOnce(&Tensor) -> Tensor) -> Tensor {
    let input = Maps::of(maps);
    let area = (input.shape[1] * input.shape[2]) as f64;
    // The maps' gradient has two parts. The product leaves its own for the means, which come later
    // in the backward pass, so that both are written in one sweep.
    let (leave, pick_up) = mpsc::channel::<(Maps, Vec<f32>)>();
    let means = differentiable(per_image(&input, None, area), &[maps], move |of_means| {
        let (gradient, factors) = pick_up.try_recv().expect("the product's gradient comes first");
        vec![Some(scaled(&gradient, &factors, Some(&values(&(of_means / area)))))]
    });
    let gate = excite(&means);
    let factors = values(&gate);
    differentiable(scaled(&input, &factors, None), &[&gate], move |gradient| {
        let gradient = Maps::of(gradient);
        let of_gate = per_image(&gradient, Some(&input), 1.0);
        leave.send((gradient, factors.clone())).ok();
        vec![Some(of_gate)]
    })
}

/// The N×C sums of the maps, or of their products with others, over a divisor.
fn per_image(maps: &Maps, others: Option<&Maps>, divisor: f64) -> Tensor {
    let [images, height, width, channels] = maps.shape;
    let (sweep, length) = (Sweep::new(channels), height * width * channels);
    let (all, others) = (maps.values(), others.map(Maps::values));
    let parts = |image: usize| {
        let end = (image + 1) * length;
        (image * length..end).step_by(sweep.job).map(move |start| start..end.min(start + sweep.job))
    };
    let sums = in_parallel((0..images).flat_map(parts), |part| {
        sum(&all[part.clone()], others.map(|it| &it[part]), sweep.row)
    });
    let totals = sums.chunks(sums.len() / images).flat_map(|sums| sweep.totals(sums));
    let totals: Vec<_> = totals.map(|total| (total / divisor) as f32).collect();
    Tensor::from_slice(&totals).view([images as i64, channels as i64]).detach()
}

/// `maps * factors + offsets`, with one of each for each image and channel.
fn scaled(maps: &Maps, factors: &[f32], offsets: Option<&[f32]>) -> Tensor {
    let [_, height, width, channels] = maps.shape;
    let (sweep, length, mut output) =
        (Sweep::new(channels), height * width * channels, Maps::empty(maps.shape));
    let images =
        output.values_mut().chunks_mut(length).zip(maps.values().chunks(length)).enumerate();
    let jobs = images.flat_map(|(image, (output, input))| {
        output.chunks_mut(sweep.job).zip(input.chunks(sweep.job)).map(move |job| (image, job))
    });
    in_parallel(jobs, |(image, (output, input))| {
        let own = |all: &[f32]| sweep.spread(all[image * channels..][..channels].iter().copied());
        scale(output, input, &own(factors), &offsets.map_or_else(|| vec![0.0; sweep.row], own));
    });
    output.into_tensor()
}

vectorized! {
    fn sum(job: &[f32], others: Option<&[f32]>, width: usize) -> Vec<f32> {
        let (mut sums, ones) = (vec![0.0_f32; width], vec![1.0; width]);
        for (row, start) in job.chunks(width).zip((0..).step_by(width)) {
            let others = others.map_or(&ones[..], |it| &it[start..]);
            for ((sum, value), other) in sums.iter_mut().zip(row).zip(others) {
                *sum = value.mul_add(*other, *sum);
            }
        }
        sums
    }
}

vectorized! {
    fn scale(output: &mut [f32], input: &[f32], factors: &[f32], offsets: &[f32]) {
        for (output, input) in output.chunks_mut(factors.len()).zip(input.chunks(factors.len())) {
            for (((output, input), factor), offset) in output.iter_mut().zip(input).zip(factors).zip(offsets) {
                *output = input.mul_add(*factor, *offset);
            }
        }
    }
}

//! Bilinear sampling through a chain of stages.
//!
//! Fetching pixels is the only scalar work, so it has a pass of its own between two vector ones.

use super::warp::{Border, Points, Stage, split, trace};
use super::{lerp, nearest, room, vectorized};
use crate::Image;

/// The memory for one row of sampling.
#[derive(Debug, Default)]
pub(crate) struct Sampler {
    points: Points,
    offsets: Vec<u32>,
    /// For each point, eight bytes from its upper left neighbour on.
    upper: Vec<u64>,
    /// The same from the row below.
    lower: Vec<u64>,
}

impl Sampler {
    /// Fills `output`, which has the last stage's size.
    pub fn resample(&mut self, input: &Image, stages: &[Stage], output: &mut Image) {
        let width = output.size().width;
        let only_moves = stages
            .iter()
            .all(|stage| stage.only_moves() && !matches!(stage.border, Border::Fill(_)));
        let sample_row = match (only_moves, input.channels()) {
            (true, 1) => copy_row::<1>,
            (true, _) => copy_row::<3>,
            (false, 1) => blend_row::<1>,
            (false, _) => blend_row::<3>,
        };
        for (y, row) in output.rows_mut().enumerate() {
            trace(stages, y, width, &mut self.points);
            sample_row(self, input, row);
        }
    }
}

vectorized! {
    fn copy_row<const CHANNELS: usize>(sampler: &mut Sampler, input: &Image, row: &mut [u8]) {
        let Points { xs, ys, .. } = &sampler.points;
        let offsets = room(&mut sampler.offsets, xs.len());
        let width = input.size().width as u32;
        for ((offset, &x), &y) in offsets.iter_mut().zip(xs).zip(ys) {
            *offset = nearest(y) as u32 * width + nearest(x) as u32;
        }
        let pixels = input.pixels().as_chunks::<CHANNELS>().0;
        for (pixel, &offset) in row.as_chunks_mut().0.iter_mut().zip(&*offsets) {
            *pixel = pixels[offset as usize];
        }
    }
}

vectorized! {
    fn blend_row<const CHANNELS: usize>(sampler: &mut Sampler, input: &Image, row: &mut [u8]) {
        let row = row.as_chunks_mut::<CHANNELS>().0;
        let width = row.len();
        let Points {
            xs,
            ys,
            gains,
            fills,
        } = &sampler.points;
        let (xs, ys, gains, fills) = (&xs[..width], &ys[..width], &gains[..width], &fills[..width]);
        let offsets = room(&mut sampler.offsets, width);
        let (upper, lower) = (
            room(&mut sampler.upper, width),
            room(&mut sampler.lower, width),
        );
        let (pixels, stride) = (input.pixels(), input.stride());

        for ((offset, &x), &y) in offsets.iter_mut().zip(xs).zip(ys) {
            *offset = split(y).0 * stride as u32 + split(x).0 * CHANNELS as u32;
        }
        let below = &pixels[stride..];
        for ((&offset, upper), lower) in offsets.iter().zip(&mut *upper).zip(&mut *lower) {
            *upper = eight_bytes(pixels, offset as usize);
            *lower = eight_bytes(below, offset as usize);
        }
        for index in 0..width {
            let (across, down) = (split(xs[index]).1, split(ys[index]).1);
            let neighbours = |pair: u64| (pair as u32, (pair >> (8 * CHANNELS)) as u32);
            let (upper, lower) = (neighbours(upper[index]), neighbours(lower[index]));
            for (channel, output) in row[index].iter_mut().enumerate() {
                let value = |pixel: u32| f32::from((pixel >> (8 * channel)) as u8);
                let between = |(left, right)| lerp(value(left), value(right), across);
                let sample = lerp(between(upper), between(lower), down);
                *output = nearest(sample * gains[index] + fills[index]) as u8;
            }
        }
    }
}

/// Bytes past the end are zero. They, like those past a row's end, only ever get no weight.
#[inline]
fn eight_bytes(pixels: &[u8], offset: usize) -> u64 {
    match pixels.get(offset..offset + 8).and_then(<[u8]>::first_chunk) {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => last_bytes(pixels, offset),
    }
}

#[cold]
fn last_bytes(pixels: &[u8], offset: usize) -> u64 {
    let rest = pixels.get(offset..).unwrap_or_default();
    rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

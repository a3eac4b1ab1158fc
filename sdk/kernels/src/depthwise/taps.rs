//! The inner loops of the depthwise convolution, unrolled for each side and stride.
#![expect(clippy::inline_always, reason = "they must be compiled with their callers' vector width")]

use super::plane::{LANES, Lanes, Source};
use crate::vectorized;

/// The output pixels whose sums stay in registers together.
const TILE: usize = 6;

/// Some rows of one image's output.
#[derive(Clone, Copy)]
pub struct Band {
    pub image: usize,
    pub top: usize,
    pub rows: usize,
    pub width: usize,
    pub side: usize,
    pub stride: usize,
}

impl Band {
    /// Zeros for all the input that the band reads, and their width.
    fn plane(self) -> (Vec<Lanes>, usize) {
        let [height, width] = [self.rows, self.width.next_multiple_of(TILE)]
            .map(|size| (size - 1) * self.stride + self.side);
        (vec![Lanes::default(); height * width], width)
    }
}

/// Calls a function with the band's side and stride as constants.
macro_rules! unrolled {
    ($band:expr, $function:ident($($argument:expr),*)) => {
        match ($band.side, $band.stride) {
            (3, 1) => $function::<3, 1>($($argument),*),
            (3, _) => $function::<3, 2>($($argument),*),
            (5, 1) => $function::<5, 1>($($argument),*),
            (5, _) => $function::<5, 2>($($argument),*),
            _ => $function::<7, 1>($($argument),*),
        }
    };
}

vectorized! {
    pub fn correlate(output: &mut [f32], source: Source, band: Band, taps: &[Lanes]) {
        let ((mut plane, plane_width), channels) = (band.plane(), source.channels());
        source.warm(band.image, band.top * band.stride, plane.len() / plane_width);
        // Likewise, this brings the output into the cache in its order.
        output.fill(0.0);
        for (taps, first) in taps.chunks(band.side * band.side).zip((0..).step_by(LANES)) {
            source.copy_to(&mut plane, plane_width, band.image, band.top * band.stride, first);
            for (row, output) in output.chunks_exact_mut(band.width * channels).enumerate() {
                for (tile, output) in output.chunks_mut(TILE * channels).enumerate() {
                    let window = &plane[(row * plane_width + tile * TILE) * band.stride..];
                    let sums = unrolled!(band, tile_of(window, plane_width, taps));
                    for (sum, pixel) in sums.iter().zip(output.chunks_exact_mut(channels)) {
                        sum.store(&mut pixel[first..]);
                    }
                }
            }
        }
    }
}

vectorized! {
    /// The band's part of the kernel's gradient, laid out as the taps are.
    pub fn weigh(source: Source, gradient: Source, band: Band) -> Vec<Lanes> {
        let (mut plane, plane_width) = band.plane();
        let width = band.width.next_multiple_of(TILE);
        let (mut outgoing, mut sums) = (vec![Lanes::default(); band.rows * width], Vec::new());
        source.warm(band.image, band.top * band.stride, plane.len() / plane_width);
        gradient.warm(band.image, band.top, band.rows);
        for first in (0..source.channels()).step_by(LANES) {
            source.copy_to(&mut plane, plane_width, band.image, band.top * band.stride, first);
            gradient.copy_to(&mut outgoing, width, band.image, band.top, first);
            for down in 0..band.side {
                unrolled!(band, row_of_taps(&plane[down * plane_width..], plane_width, &outgoing, width, &mut sums));
            }
        }
        sums
    }
}

#[inline(always)]
fn tile_of<const SIDE: usize, const STRIDE: usize>(
    window: &[Lanes],
    width: usize,
    taps: &[Lanes],
) -> [Lanes; TILE] {
    let mut sums = [Lanes::default(); TILE];
    for down in 0..SIDE {
        let (line, taps) =
            (&window[down * width..][..(TILE - 1) * STRIDE + SIDE], &taps[down * SIDE..][..SIDE]);
        for (across, tap) in taps.iter().enumerate() {
            for (place, sum) in sums.iter_mut().enumerate() {
                sum.add_product(&line[place * STRIDE + across], tap);
            }
        }
    }
    sums
}

/// Even and odd pixels have sums of their own, so that enough additions are under way at once.
#[inline(always)]
fn row_of_taps<const SIDE: usize, const STRIDE: usize>(
    plane: &[Lanes],
    plane_width: usize,
    outgoing: &[Lanes],
    width: usize,
    totals: &mut Vec<Lanes>,
) {
    let (mut even, mut odd) = ([Lanes::default(); SIDE], [Lanes::default(); SIDE]);
    for (row, outgoing) in outgoing.chunks_exact(width).enumerate() {
        for (pair, [first, second]) in outgoing.as_chunks().0.iter().enumerate() {
            let line = &plane[(row * plane_width + 2 * pair) * STRIDE..][..STRIDE + SIDE];
            for across in 0..SIDE {
                even[across].add_product(&line[across], first);
                odd[across].add_product(&line[STRIDE + across], second);
            }
        }
    }
    for (mut even, odd) in even.into_iter().zip(odd) {
        even.add_product(&odd, &Lanes([1.0; LANES]));
        totals.push(even);
    }
}

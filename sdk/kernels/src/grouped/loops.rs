//! The inner loops of the grouped convolution, unrolled for each geometry.

use fearless_simd::prelude::*;

use crate::bridge::prefetch;
use crate::lanes::{LANES, Lanes, Vector, store};
use crate::region::Region;
use crate::width::vectorized;

/// The most pixels whose sums stay in registers together. A row's last ones read past its end.
pub const MOST_TILE: usize = 8;

type Block = [f32; LANES];

/// One block of a band's source, with its padding. A group of two blocks has two in a row.
#[derive(Clone, Copy)]
pub struct Plane {
    pub side: usize,
    pub stride: usize,
    /// Only one row in so many holds more than zeros, starting with the row `phase`.
    pub spacing: usize,
    pub phase: usize,
    /// The rows of the result.
    pub rows: usize,
    pub width: usize,
    pub length: usize,
}

impl Plane {
    /// The distances below `end` at which the rows from `row` down hold more than zeros.
    #[inline(always)]
    fn filled(self, row: usize, end: usize) -> impl Iterator<Item = usize> {
        // The spacing is 1 or 2.
        let mut next = (row + self.phase) & (self.spacing - 1);
        std::iter::from_fn(move || {
            next += self.spacing;
            Some(next - self.spacing).filter(|&distance| distance < end)
        })
    }
}

/// Writes one block of the result, which starts at the region.
pub fn correlate(
    planes: &[Block],
    plane: Plane,
    group: usize,
    taps: &[Lanes],
    result: &mut [f32],
    region: &Region,
) {
    let unrolled = match (plane.side, plane.stride, group) {
        (3, 1, 1) => correlate_with::<3, 1, 1, 6>,
        (3, _, 1) => correlate_with::<3, 2, 1, 6>,
        (5, 1, _) => correlate_with::<5, 1, 1, 6>,
        (5, _, _) => correlate_with::<5, 2, 1, 6>,
        (7, _, _) => correlate_with::<7, 1, 1, 6>,
        (_, 1, 4) => correlate_with::<3, 1, 4, MOST_TILE>,
        (_, _, 4) => correlate_with::<3, 2, 4, MOST_TILE>,
        (_, 1, 8) => correlate_with::<3, 1, 8, MOST_TILE>,
        (_, _, 8) => correlate_with::<3, 2, 8, MOST_TILE>,
        (_, 1, _) => correlate_with::<3, 1, LANES, MOST_TILE>,
        _ => correlate_with::<3, 2, LANES, MOST_TILE>,
    };
    unrolled(planes, plane, taps, result, region);
}

/// Adds the products of `others`, in rows of an even width, with the plane under each tap.
pub fn weigh(
    planes: &[Block],
    plane: Plane,
    group: usize,
    others: &mut [Block],
    sums: &mut [Lanes],
) {
    let unrolled = match (plane.side, group) {
        (3, 1) => weigh_with::<3, 1>,
        (5, _) => weigh_with::<5, 1>,
        (7, _) => weigh_with::<7, 1>,
        (_, 4) => weigh_with::<3, 4>,
        (_, 8) => weigh_with::<3, 8>,
        _ => weigh_with::<3, LANES>,
    };
    unrolled(planes, plane, others, sums);
}

/// Each lane takes the value of the next one in its ring of `RING` lanes.
#[inline(always)]
fn rotated<S: Simd, const RING: usize>(vector: Vector<S>) -> Vector<S> {
    let (low, high) = vector.split();
    match RING {
        1 => vector,
        4 => vector.slide_within_blocks::<1>(vector),
        8 => low.rotate_elements_left::<1>().combine(high.rotate_elements_left::<1>()),
        _ => vector.rotate_elements_left::<1>(),
    }
}

fn correlate_with<const SIDE: usize, const STRIDE: usize, const RING: usize, const TILE: usize>(
    planes: &[Block],
    plane: Plane,
    taps: &[Lanes],
    result: &mut [f32],
    region: &Region,
) {
    let Region { run: width, channels, ahead, .. } = *region;
    let first = region.blocks.start * LANES;
    let (lanes, taps) =
        (LANES.min(channels - first), taps.as_chunks::<SIDE>().0.as_chunks::<SIDE>().0);
    vectorized!(|simd| for row in 0..plane.rows {
        for left in (0..width).step_by(TILE) {
            let mut sums = [Vector::splat(simd, 0.0); TILE];
            for (turn, taps) in taps.iter().enumerate().take(if RING == 1 { 1 } else { usize::MAX })
            {
                for sum in &mut sums {
                    *sum = rotated::<_, RING>(*sum);
                }
                let corner = turn / LANES * plane.length + (row * plane.width + left) * STRIDE;
                for down in plane.filled(row, SIDE) {
                    let line = &planes[corner + down * plane.width..][..(TILE - 1) * STRIDE + SIDE];
                    for (across, tap) in taps[down].iter().enumerate() {
                        for (place, sum) in sums.iter_mut().enumerate() {
                            let value =
                                Vector::load_array_ref(simd, &line[place * STRIDE + across]);
                            *sum = value.mul_add_precise(tap.vector(simd), *sum);
                        }
                    }
                }
            }
            for (place, sum) in sums.iter().enumerate() {
                if left + place < width {
                    let at = (row * width + left + place) * channels + first;
                    prefetch(result, at + ahead);
                    store(*sum, &mut result[at..], lanes);
                }
            }
        }
    });
}

fn weigh_with<const SIDE: usize, const RING: usize>(
    planes: &[Block],
    plane: Plane,
    others: &mut [Block],
    sums: &mut [Lanes],
) {
    let width = others.len() / plane.rows;
    let turns = sums.as_chunks_mut::<SIDE>().0.chunks_exact_mut(SIDE).enumerate();
    vectorized!(|simd| for (turn, sums) in turns {
        if RING > 1 {
            for block in others.iter_mut() {
                rotated::<_, RING>(Vector::load_array_ref(simd, block)).store_array(block);
            }
        }
        for (down, sums) in sums.iter_mut().enumerate() {
            // Even and odd pixels have sums of their own, so that enough additions are under way.
            let [mut even, mut odd] = [[Vector::splat(simd, 0.0); SIDE]; 2];
            for row in plane.filled(down, plane.rows) {
                let line = &planes[turn / LANES * plane.length + (row + down) * plane.width..];
                let pairs = others[row * width..][..width].as_chunks::<2>().0;
                for (pair, blocks) in pairs.iter().enumerate() {
                    let line = &line[2 * pair..][..=SIDE];
                    for (place, sums) in [&mut even, &mut odd].into_iter().enumerate() {
                        let other = Vector::load_array_ref(simd, &blocks[place]);
                        for (across, sum) in sums.iter_mut().enumerate() {
                            let value = Vector::load_array_ref(simd, &line[place + across]);
                            *sum = value.mul_add_precise(other, *sum);
                        }
                    }
                }
            }
            for across in 0..SIDE {
                sums[across].take_in(even[across] + odd[across]);
            }
        }
    });
}

//! Resizing by the mean over each new pixel's area.

use super::{Scratch, accumulate, room, to_byte, vectorized};
use crate::Image;

/// The old pixels that a new one covers along an axis, and the share of each.
fn cover(index: usize, from: usize, to: usize) -> impl Iterator<Item = (usize, f32)> {
    // In units of 1/to of an old pixel, every edge is a whole number.
    let (start, end) = (index * from, (index + 1) * from);
    (start / to..end.div_ceil(to)).map(move |old| {
        let overlap = end.min((old + 1) * to) - start.max(old * to);
        (old, overlap as f32 / from as f32)
    })
}

vectorized! {
    pub(crate) fn resize(input: &Image, output: &mut Image, scratch: &mut Scratch) {
        let (from, to, channels) = (input.size(), output.size(), input.channels());
        let columns: Vec<Vec<_>> = (0..to.width)
            .map(|x| cover(x, from.width, to.width).collect())
            .collect();
        let sums = room(&mut scratch.floats, input.stride());
        for (y, row) in output.rows_mut().enumerate() {
            sums.fill(0.0);
            for (old, share) in cover(y, from.height, to.height) {
                accumulate(sums, input.row(old), share);
            }
            for (pixel, shares) in row.chunks_exact_mut(channels).zip(&columns) {
                for (channel, value) in pixel.iter_mut().enumerate() {
                    *value = to_byte(
                        shares
                            .iter()
                            .map(|&(old, share)| sums[old * channels + channel] * share)
                            .sum(),
                    );
                }
            }
        }
    }
}

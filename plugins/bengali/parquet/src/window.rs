//! The rows that are in memory together: they arrive as columns and leave as images.

use std::array;
use std::ops::Range;

use rayon::prelude::*;

use crate::PIXELS;
use crate::chunk::Chunk;
use crate::error::Problem;

/// Each window opens every column anew, which is not worth it for fewer rows.
const FEWEST_ROWS: usize = 16_384;
/// 2.1 GB of pixels, and more than one of Kaggle's files.
const MOST_ROWS: usize = 65_536;
/// The side of a tile that is transposed at once: one cache line.
const TILE: usize = 64;
/// Images that are put together at once. They fit a core's second-level cache.
const BATCH: usize = 16;

/// The rows of the window that begins at `start`.
///
/// A page that two windows share is decompressed twice. Writers tend to cut all columns at the
/// same rows, so the window ends with one of the `sample`'s pages if it can.
pub fn rows_from(start: usize, sample: &Chunk) -> Result<Range<usize>, Problem> {
    let end = sample.page_end_from(start + FEWEST_ROWS)?;
    Ok(start..end.min(start + MOST_ROWS))
}

/// `TILE` adjacent pixels of each image.
type Strip = Vec<[u8; TILE]>;

pub struct Window {
    strips: Vec<Strip>,
    rows: usize,
}

impl Window {
    pub fn new() -> Self {
        let strips = vec![Strip::new(); PIXELS.div_ceil(TILE)];
        Self { strips, rows: 0 }
    }

    /// Has `read_pixel` write each pixel's value in all the rows. The lowest pixel's error wins.
    pub fn fill(
        &mut self,
        rows: usize,
        read_pixel: impl Fn(usize, &mut [u8]) -> Result<(), Problem> + Sync,
    ) -> Result<(), Problem> {
        self.rows = rows;
        let stride = rows.next_multiple_of(TILE);
        let fill_strip = |columns: &mut Vec<u8>, (index, strip): (usize, &mut Strip)| {
            for (pixel, column) in (index * TILE..PIXELS).zip(columns.chunks_exact_mut(stride)) {
                read_pixel(pixel, &mut column[..rows])?;
            }
            if strip.len() < stride {
                *strip = vec![[0; TILE]; stride];
            }
            transpose(columns, &mut strip[..stride]);
            Ok(())
        };
        let strips = self.strips.par_iter_mut().enumerate();
        let results = strips.map_init(|| vec![0; TILE * stride], fill_strip);
        results.find_first(Result::is_err).unwrap_or(Ok(()))
    }

    /// Calls `each_image` with each row's number in the window, and its pixels.
    pub fn for_each(&self, mut each_image: impl FnMut(usize, &[u8])) {
        let mut images = vec![vec![[0; TILE]; self.strips.len()]; BATCH];
        for start in (0..self.rows).step_by(BATCH) {
            let rows = start..self.rows.min(start + BATCH);
            for (index, strip) in self.strips.iter().enumerate() {
                for (image, pixels) in images.iter_mut().zip(&strip[rows.clone()]) {
                    image[index] = *pixels;
                }
            }
            for (row, image) in rows.zip(&images) {
                each_image(row, &image.as_flattened()[..PIXELS]);
            }
        }
    }
}

/// Turns `TILE` columns, one after another and each as long as `rows`, into those rows.
fn transpose(columns: &[u8], rows: &mut [[u8; TILE]]) {
    let (words, _) = columns.as_chunks::<8>();
    let (lines, _) = words.as_chunks::<{ TILE / 8 }>();
    let (tiles, _) = rows.as_chunks_mut::<TILE>();
    let lines_per_column = tiles.len();
    for (line, tile) in tiles.iter_mut().enumerate() {
        for left in (0..TILE).step_by(8) {
            let lines: [_; 8] = array::from_fn(|i| &lines[(left + i) * lines_per_column + line]);
            for (word, rows) in tile.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                let block = transpose_block(lines.map(|line| u64::from_le_bytes(line[word])));
                for (row, pixels) in rows.iter_mut().zip(block) {
                    row[left..left + 8].copy_from_slice(&pixels.to_le_bytes());
                }
            }
        }
    }
}

/// Transposes 8x8 bytes in registers, by swapping squares of 4, 2 and 1 across the diagonal.
fn transpose_block(mut words: [u64; 8]) -> [u64; 8] {
    let mut swap = |side: usize, mask: u64, tops: [usize; 4]| {
        for top in tops {
            let difference = (words[top] >> (8 * side) ^ words[top + side]) & mask;
            words[top] ^= difference << (8 * side);
            words[top + side] ^= difference;
        }
    };
    swap(4, 0x0000_0000_ffff_ffff, [0, 1, 2, 3]);
    swap(2, 0x0000_ffff_0000_ffff, [0, 1, 4, 5]);
    swap(1, 0x00ff_00ff_00ff_00ff, [0, 2, 4, 6]);
    words
}

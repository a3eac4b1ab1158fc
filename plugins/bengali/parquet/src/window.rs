//! The rows that are in memory together: they arrive as columns and leave as images.

use std::array;
use std::ops::Range;

use memmap2::MmapMut;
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
const STRIPS: usize = PIXELS.div_ceil(TILE);
/// Images that one core puts together at once. They fit its second-level cache.
const BATCH: usize = 16;
/// Images that all cores put together before the caller gets them. They fit the shared cache.
const ROUND: usize = 16 * BATCH;

/// The rows of the window that begins at `start`.
///
/// A page that two windows share is decompressed twice. Writers tend to cut all columns at the
/// same rows, so the window ends with one of the `sample`'s pages if it can.
pub fn rows_from(start: usize, sample: &Chunk) -> Result<Range<usize>, Problem> {
    let end = sample.page_end_from(start + FEWEST_ROWS)?;
    Ok(start..end.min(start + MOST_ROWS))
}

/// `TILE` adjacent pixels of one image.
type Line = [u8; TILE];

#[derive(Default)]
pub struct Window {
    /// `STRIPS` strips, each with the same line of every image.
    memory: Option<MmapMut>,
    rows: usize,
}

impl Window {
    /// Has `read_pixel` write each pixel's value in all the rows. The lowest pixel's error wins.
    pub fn fill(
        &mut self,
        rows: usize,
        read_pixel: impl Fn(usize, &mut [u8]) -> Result<(), Problem> + Sync,
    ) -> Result<(), Problem> {
        self.rows = rows;
        let stride = self.stride();
        let fill_strip = |columns: &mut Vec<u8>, (index, strip): (usize, &mut [Line])| {
            for (pixel, column) in (index * TILE..PIXELS).zip(columns.chunks_exact_mut(stride)) {
                read_pixel(pixel, &mut column[..rows])?;
            }
            transpose(columns, strip);
            Ok(())
        };
        let (lines, _) = self.reserve(STRIPS * stride * TILE)?.as_chunks_mut();
        let strips = lines.par_chunks_exact_mut(stride).enumerate();
        let results = strips.map_init(|| vec![0; TILE * stride], fill_strip);
        results.find_first(Result::is_err).unwrap_or(Ok(()))
    }

    /// Calls `each_image` with each row's number in the window, and its pixels.
    pub fn for_each(&self, mut each_image: impl FnMut(usize, &[u8])) {
        let (lines, _) = self.memory.as_deref().unwrap_or_default().as_chunks();
        let mut images = vec![vec![[0; TILE]; STRIPS]; ROUND.min(self.rows)];
        for start in (0..self.rows).step_by(ROUND) {
            images.truncate(self.rows - start);
            let batches = images.par_chunks_mut(BATCH).enumerate();
            batches.for_each(|(batch, images)| {
                for (index, strip) in lines.chunks(self.stride()).take(STRIPS).enumerate() {
                    for (image, line) in images.iter_mut().zip(&strip[start + batch * BATCH..]) {
                        image[index] = *line;
                    }
                }
            });
            for (row, image) in (start..).zip(&images) {
                each_image(row, &image.as_flattened()[..PIXELS]);
            }
        }
    }

    /// The lines of a strip: whole tiles.
    fn stride(&self) -> usize {
        self.rows.next_multiple_of(TILE)
    }

    fn reserve(&mut self, bytes: usize) -> Result<&mut [u8], Problem> {
        let kept = self.memory.take().filter(|memory| memory.len() >= bytes);
        let memory = kept.map_or_else(|| allocate(bytes), Ok)?;
        Ok(&mut self.memory.insert(memory)[..bytes])
    }
}

/// Asks for huge pages, since faulting in and freeing small ones takes a tenth of all the time.
fn allocate(bytes: usize) -> Result<MmapMut, Problem> {
    let memory = MmapMut::map_anon(bytes).map_err(|cause| Problem::Memory { bytes, cause })?;
    #[cfg(target_os = "linux")]
    memory.advise(memmap2::Advice::HugePage).ok();
    Ok(memory)
}

/// Turns `TILE` columns, one after another and each as long as `rows`, into those rows.
fn transpose(columns: &[u8], rows: &mut [Line]) {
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

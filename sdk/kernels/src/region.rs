//! The pieces in which convolutions read and write maps, and who is at the other end.

use std::ops::Range;

use crate::bridge::{Maps, Shape};
use crate::lanes::{LANES, Lanes};
use crate::run::{Canvas, Run, for_pixels};
use crate::width::vectorized;

const FLAT_AHEAD: usize = 64 * LANES;

/// Some blocks of channels, over neighbouring pixels of one image.
#[derive(Clone)]
pub struct Region {
    pub image: usize,
    /// Counted through all images.
    pub pixels: Range<usize>,
    pub blocks: Range<usize>,
    /// All the channels of the maps.
    pub channels: usize,
    /// The pixels that one block goes through before it is the next one's turn.
    pub run: usize,
    /// How far on from a value lies one that will be needed soon.
    pub ahead: usize,
}

impl Region {
    /// Where its first pixel starts in the maps.
    pub fn start(&self) -> usize {
        self.pixels.start * self.channels
    }

    /// The blocks of a whole pixel.
    pub fn all_blocks(&self) -> usize {
        self.channels.div_ceil(LANES)
    }

    /// The same values in the order of memory, which is quicker, for work that is alike in all channels.
    pub fn flattened(&self) -> Self {
        let blocks = self.blocks.len();
        if blocks * LANES != self.channels {
            return self.clone();
        }
        let pixels = self.pixels.start * blocks..self.pixels.end * blocks;
        Self {
            run: pixels.len(),
            pixels,
            blocks: 0..1,
            channels: LANES,
            ahead: FLAT_AHEAD,
            ..*self
        }
    }

    #[inline(always)]
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        let Self { channels, run: length, ahead, .. } = *self;
        let (all, blocks) = (self.pixels.len(), self.blocks.clone());
        let (mut number, mut block) = (0, blocks.start);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let first = number * length;
                let run = (first < all).then_some(Run {
                    number,
                    block,
                    turn: block - blocks.start,
                    lanes: LANES.min(channels - block * LANES),
                    pixels: length.min(all.saturating_sub(first)) as u32,
                    start: first * channels + block * LANES,
                    step: channels as u32,
                    ahead,
                });
                block += 1;
                if block == blocks.end {
                    (number, block) = (number + 1, blocks.start);
                }
                run
            },
        )
    }
}

/// Maps whose values may be worked out as they are read.
pub trait Source: Sync {
    fn shape(&self) -> Shape;

    fn read(&self, region: &Region, canvas: Canvas<'_>);

    /// The values themselves, if they lie in memory.
    fn stored(&self) -> Option<&[f32]> {
        None
    }
}

impl Source for Maps {
    fn shape(&self) -> Shape {
        Self::shape(self)
    }

    fn read(&self, region: &Region, mut canvas: Canvas<'_>) {
        let values = &self.values()[region.start()..];
        vectorized!(|simd| for run in region.runs() {
            for_pixels!(simd, run, |at| canvas.paint(at, at.fetch(values)));
        });
    }

    fn stored(&self) -> Option<&[f32]> {
        Some(self.values())
    }
}

/// Is shown each region of new maps, from the region's start, while that is in the cache. It may
/// change the values, and add to the sums of its [`Part`].
pub type Sink<'a> = &'a (dyn Fn(&mut [f32], &Region, &mut Part) + Sync);

/// What was summed over some pixels of one image.
pub struct Part {
    pub image: usize,
    pub pixels: usize,
    sums: Vec<Lanes>,
}

impl Part {
    pub fn new(image: usize, pixels: usize) -> Self {
        Self { image, pixels, sums: Vec::new() }
    }

    /// Each block's `N` sums, which start at zero.
    pub fn sums_mut<const N: usize>(&mut self, region: &Region) -> &mut [[Lanes; N]] {
        self.sums.resize(region.all_blocks() * N, Lanes::ZERO);
        self.sums.as_chunks_mut().0
    }

    pub fn sums<const N: usize>(&self) -> &[[Lanes; N]] {
        self.sums.as_chunks().0
    }

    /// One part for each image, from parts in the order of their images.
    pub fn by_image(parts: Vec<Self>) -> Vec<Self> {
        let mut images: Vec<Self> = Vec::new();
        for part in parts {
            if let Some(whole) = images.last_mut().filter(|whole| whole.image == part.image) {
                whole.pixels += part.pixels;
                whole.sums.iter_mut().zip(part.sums).for_each(|(total, sum)| *total += sum);
            } else {
                images.push(part);
            }
        }
        images
    }
}

//! Reads and writes one block of channels along neighbouring pixels.
//!
//! Bounds are checked for a run as a whole. A check for each pixel costs as much as its activation.
#![allow(unsafe_code)]

use fearless_simd::prelude::*;

use crate::bridge::prefetch;
use crate::lanes::{self, LANES, Lanes, Vector};
use crate::pack::Pack;

/// The pixels that are worked out together.
const TOGETHER: usize = 4;

/// One block's turn in a region.
#[derive(Clone, Copy)]
pub struct Run {
    /// How many turns the block has had.
    pub number: usize,
    pub block: usize,
    /// Its place among the region's blocks.
    pub turn: usize,
    /// The channels that the block has.
    pub lanes: usize,
    pub pixels: u32,
    /// Where the first pixel has the block, from the region's start, and how far on the next does.
    pub start: usize,
    pub step: u32,
    /// How far on from a value lies one that will be needed soon.
    pub ahead: usize,
}

impl Run {
    /// The pixels that come in packs of several, which have whole blocks.
    #[inline(always)]
    fn packed(self) -> usize {
        if self.lanes == LANES { self.pixels as usize / TOGETHER * TOGETHER } else { 0 }
    }

    #[inline(always)]
    pub fn packs<S: Simd>(self, simd: S) -> impl Iterator<Item = At<S, TOGETHER>> {
        (0..self.packed() / TOGETHER).map(move |pack| At {
            simd,
            run: self,
            pixel: pack * TOGETHER,
        })
    }

    #[inline(always)]
    pub fn rest<S: Simd>(self, simd: S) -> impl Iterator<Item = At<S, 1>> {
        (self.packed()..self.pixels as usize).map(move |pixel| At { simd, run: self, pixel })
    }

    /// Panics unless so many values hold the blocks of all packed pixels.
    #[inline(always)]
    fn require(self, values: usize) {
        // Two 32-bit factors cannot overflow.
        let reach = (self.packed() - 1) * self.step as usize + LANES;
        assert!(self.start.saturating_add(reach) <= values, "a run leaves its maps");
    }
}

/// Repeats a closure's body along a run, for an [`At`] of several pixels while there are enough.
macro_rules! for_pixels {
    ($simd:expr, $run:expr, |$at:ident| $body:expr) => {{
        for $at in $run.packs($simd) {
            $body;
        }
        for $at in $run.rest($simd) {
            $body;
        }
    }};
}
pub(crate) use for_pixels;

/// `N` pixels of a run: a single one, or some of the packed ones.
#[derive(Clone, Copy)]
pub struct At<S, const N: usize> {
    simd: S,
    run: Run,
    pixel: usize,
}

impl<S: Simd, const N: usize> At<S, N> {
    #[inline(always)]
    fn place(self, later: usize) -> usize {
        self.run.start + (self.pixel + later) * self.run.step as usize
    }

    /// From values that are in the cache.
    #[inline(always)]
    pub fn load(self, values: &[f32]) -> Pack<S, N> {
        if N == 1 {
            return Pack([Lanes::load(&values[self.place(0)..]).vector(self.simd); N]);
        }
        self.run.require(values.len());
        let mut pack = Pack([Vector::splat(self.simd, 0.0); N]);
        for later in 0..N {
            // SAFETY: this is a packed pixel, whose block `require` has found within the values.
            let block = unsafe { &*values.as_ptr().add(self.place(later)).cast() };
            pack.0[later] = Vector::load_array_ref(self.simd, block);
        }
        pack
    }

    /// From values that may have to come from memory.
    #[inline(always)]
    pub fn fetch(self, values: &[f32]) -> Pack<S, N> {
        for later in 0..N {
            prefetch(values, self.place(later) + self.run.ahead);
        }
        self.load(values)
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f32], pack: Pack<S, N>) {
        if N == 1 {
            return lanes::store(pack.0[0], &mut values[self.place(0)..], self.run.lanes);
        }
        self.run.require(values.len());
        for later in 0..N {
            // SAFETY: as in `load`.
            let block = unsafe { &mut *values.as_mut_ptr().add(self.place(later)).cast() };
            pack.0[later].store_array(block);
        }
    }
}

/// Where a region's values are to go.
pub struct Canvas<'a> {
    pub values: &'a mut [f32],
    /// The distances between runs, pixels and blocks.
    pub steps: [usize; 3],
}

impl Canvas<'_> {
    #[inline(always)]
    pub fn paint<S: Simd, const N: usize>(&mut self, at: At<S, N>, pack: Pack<S, N>) {
        let ([run_step, step, block_step], run) = (self.steps, at.run);
        let start = run.number * run_step + run.turn * block_step;
        // Where pixels are padded to whole blocks, storing all lanes is quicker.
        let lanes = if N == 1 && step.is_multiple_of(LANES) { LANES } else { run.lanes };
        let run = Run { lanes, start, step: step as u32, ..run };
        At { run, ..at }.store(self.values, pack);
    }
}

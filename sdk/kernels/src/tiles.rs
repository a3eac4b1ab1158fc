//! Cuts maps into jobs of neighbouring pixels with all their channels.

use std::ops::Range;

use crate::bridge::{Draft, Maps, Matrix, Shape, in_parallel};
use crate::lanes::LANES;
use crate::region::{Part, Region, Sink, Source};
use crate::run::Canvas;
use crate::scratch::Scratch;

/// Enough pixels to repay loading a block's constants.
const RUN: usize = 32;
/// A job's values are to stay in the second-level cache.
const JOB_VALUES: usize = 1 << 16;
/// Jobs come in multiples of this, so that few threads share them evenly.
const JOBS_TOGETHER: usize = 4;

/// Some pixels, counted through all images.
#[derive(Clone)]
pub struct Tile(pub Range<usize>);

impl Tile {
    /// Tiles of one size but for the last, for work that touches `width` values of each pixel and
    /// is slow on fewer than about `least` pixels.
    pub fn all(pixels: usize, width: usize, least: usize) -> Vec<Self> {
        let count = pixels.div_ceil((JOB_VALUES / width).max(least));
        let size = pixels.div_ceil(count.next_multiple_of(JOBS_TOGETHER)).max(RUN);
        (0..pixels).step_by(size).map(|first| Self(first..pixels.min(first + size))).collect()
    }

    /// Each tile with its own part of `values`, which has `width` of them for each pixel.
    pub fn cut<'a>(
        tiles: &[Self],
        values: &'a mut [f32],
        width: usize,
    ) -> Vec<(Self, &'a mut [f32])> {
        tiles.iter().cloned().zip(values.chunks_mut(tiles[0].0.len() * width)).collect()
    }

    /// Its place in maps with so many channels.
    pub fn span(&self, channels: usize) -> Range<usize> {
        self.0.start * channels..self.0.end * channels
    }

    /// One region for each image that it touches, and how many of the tile's pixels come before.
    fn regions(
        &self,
        [_, height, width, channels]: Shape,
    ) -> impl Iterator<Item = (Region, usize)> {
        let (Range { start, end }, area) = (self.0.clone(), height * width);
        (start / area..end.div_ceil(area)).map(move |image| {
            let pixels = start.max(image * area)..end.min((image + 1) * area);
            let (before, blocks) = (pixels.start - start, 0..channels.div_ceil(LANES));
            (Region { image, pixels, blocks, channels, run: RUN, ahead: RUN * channels }, before)
        })
    }

    /// Works out a source's values, in pixels that lie `step` apart.
    pub fn write(&self, source: &dyn Source, values: &mut [f32], step: usize) {
        for (region, before) in self.regions(source.shape()) {
            let steps = [RUN * step, step, LANES];
            source.read(&region, Canvas { values: &mut values[before * step..], steps });
        }
    }

    /// A source's values with a row for each pixel, in `room` unless they lie in memory already.
    pub fn read<'a>(&self, source: &'a dyn Source, room: &'a mut Option<Scratch>) -> Matrix<'a> {
        let (rows, columns) = (self.0.len(), source.shape()[3]);
        if let Some(values) = source.stored() {
            return Matrix::dense(&values[self.span(columns)], columns);
        }
        let step = spread_out(columns);
        let values = room.insert(Scratch::new(rows * step));
        self.write(source, values, step);
        Matrix { values, rows, columns, step }
    }

    /// Shows a sink the tile's own values.
    pub fn drain(&self, shape: Shape, values: &mut [f32], sink: Sink<'_>) -> Vec<Part> {
        self.sum(shape, |region, before, part| sink(&mut values[before..], region, part))
    }

    fn sum(&self, shape: Shape, mut add: impl FnMut(&Region, usize, &mut Part)) -> Vec<Part> {
        let part = |(region, before): (Region, usize)| {
            let mut part = Part::new(region.image, region.pixels.len());
            add(&region, before * region.channels, &mut part);
            part
        };
        self.regions(shape).map(part).collect()
    }
}

/// An odd number of whole blocks, so that a column of such rows falls in all the cache's sets.
pub fn spread_out(columns: usize) -> usize {
    (columns.div_ceil(LANES) | 1) * LANES
}

/// Takes sums over maps as a [`Sink`] does.
pub fn survey(maps: &Maps, add: impl Fn(&[f32], &Region, &mut Part) + Sync) -> Vec<Part> {
    flat(in_parallel(Tile::all(maps.pixels(), maps.channels(), RUN), |tile| {
        tile.sum(maps.shape(), |region, _, part| {
            add(&maps.values()[region.start()..], region, part);
        })
    }))
}

/// Has `edit` go over each tile's values.
pub fn overwrite(
    maps: &mut Draft,
    edit: impl Fn(&Tile, &mut [f32]) -> Vec<Part> + Sync,
) -> Vec<Part> {
    let [images, height, width, channels] = maps.shape();
    let tiles = Tile::all(images * height * width, 3 * channels, RUN);
    flat(in_parallel(Tile::cut(&tiles, maps.values_mut(), channels), |(tile, own)| {
        edit(&tile, own)
    }))
}

/// A source's values in memory, after a sink has seen them.
pub fn materialize(source: &dyn Source, sink: Sink<'_>) -> (Maps, Vec<Part>) {
    let shape = source.shape();
    let mut maps = Draft::empty(shape);
    let parts = overwrite(&mut maps, |tile, values| {
        tile.write(source, values, shape[3]);
        tile.drain(shape, values, sink)
    });
    (maps.finish(), parts)
}

pub fn flat<T>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<T> {
    lists.into_iter().flatten().collect()
}

//! One block of channels, copied out with its padding, so that the inner loops know no edges.
#![expect(clippy::inline_always, reason = "they must be compiled with their callers' vector width")]

use crate::bridge::Maps;

pub const LANES: usize = 16;

/// One pixel of a block of channels.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn add_product(&mut self, a: &Self, b: &Self) {
        for lane in 0..LANES {
            self.0[lane] = a.0[lane].mul_add(b.0[lane], self.0[lane]);
        }
    }

    /// Takes up to a block from the start of a pixel's channels. Other lanes are never stored.
    #[inline(always)]
    fn load(&mut self, channels: &[f32]) {
        match channels.first_chunk() {
            Some(block) => self.0 = *block,
            None => self.0[..channels.len()].copy_from_slice(channels),
        }
    }

    #[inline(always)]
    pub fn store(&self, channels: &mut [f32]) {
        match (channels.len(), channels.first_chunk_mut()) {
            (_, Some(block)) => *block = self.0,
            (length, None) => channels.copy_from_slice(&self.0[..length]),
        }
    }
}

/// Maps as a convolution sees them.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    values: &'a [f32],
    shape: [usize; 4],
    /// The zeros before the first row and the first column.
    before: [usize; 2],
    /// The distance between neighbouring pixels, with zeros in between.
    spacing: usize,
}

impl<'a> Source<'a> {
    pub fn new(maps: &'a Maps, before: [usize; 2], spacing: usize) -> Self {
        Self { values: maps.values(), shape: maps.shape, before, spacing }
    }

    pub fn channels(&self) -> usize {
        self.shape[3]
    }

    /// Reads so many padded rows in their order, which the processor can prefetch. Block by block
    /// it could not, and would wait for memory at every pixel.
    pub fn warm(&self, image: usize, top: usize, rows: usize) {
        let [_, height, width, channels] = self.shape;
        let start_of = |padded: usize| {
            let row = padded.saturating_sub(self.before[0]).div_ceil(self.spacing).min(height);
            (image * height + row) * width * channels
        };
        let lines = self.values[start_of(top)..start_of(top + rows)].iter().step_by(LANES);
        std::hint::black_box(lines.fold(0, |all, value| all ^ value.to_bits()));
    }

    /// Fills a plane whose first row is the padded row `top`. Its zeros are left as they are.
    #[inline(always)]
    pub fn copy_to(
        &self,
        plane: &mut [Lanes],
        plane_width: usize,
        image: usize,
        top: usize,
        first_channel: usize,
    ) {
        let [_, height, width, channels] = self.shape;
        for (line, padded) in plane.chunks_exact_mut(plane_width).zip(top..) {
            let spaced =
                padded.checked_sub(self.before[0]).filter(|row| row.is_multiple_of(self.spacing));
            if let Some(row) = spaced.map(|row| row / self.spacing).filter(|&row| row < height) {
                let pixels = &self.values[(image * height + row) * width * channels..];
                let places = line[self.before[1]..].iter_mut().step_by(self.spacing);
                for (lanes, column) in places.zip(0..width) {
                    lanes.load(&pixels[column * channels + first_channel..]);
                }
            }
        }
    }
}

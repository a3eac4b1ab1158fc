//! Rectangles inside an image.

use std::ops::Range;

use host_random::Draws;

use crate::{Image, Size};

/// A rectangle that lies inside an image.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Region {
    /// The first row.
    pub top: usize,
    /// The first column.
    pub left: usize,
    /// The height and width.
    pub size: Size,
}

impl Region {
    /// Copies this part of an image to the same place in the pixels of one of the same shape.
    pub fn copy(&self, from: &Image, to: &mut [u8]) {
        for span in self.spans(from.size(), from.channels()) {
            to[span.clone()].copy_from_slice(&from.pixels()[span]);
        }
    }

    /// At a uniformly drawn place wholly inside the image, and no larger than it.
    pub(crate) fn inside(image: Size, size: Size, draws: &mut Draws) -> Self {
        let size = Size::new(size.height.min(image.height), size.width.min(image.width));
        let top = draws.below(image.height - size.height + 1);
        let left = draws.below(image.width - size.width + 1);
        Self { top, left, size }
    }

    /// Around a uniformly drawn pixel, and clipped at the image's edges.
    pub(crate) fn clipped(image: Size, size: Size, draws: &mut Draws) -> Self {
        let mut place = |limit: usize, length: usize| {
            let centre = draws.below(limit);
            let start = centre.saturating_sub(length / 2);
            (start, (centre + length.div_ceil(2)).min(limit) - start)
        };
        let (top, height) = place(image.height, size.height);
        let (left, width) = place(image.width, size.width);
        Self { top, left, size: Size::new(height, width) }
    }

    pub(crate) fn fill(&self, image: &mut Image, value: u8) {
        for span in self.spans(image.size(), image.channels()) {
            image.pixels_mut()[span].fill(value);
        }
    }

    /// Where each of its rows lies among an image's values.
    pub(crate) fn spans(self, image: Size, channels: usize) -> impl Iterator<Item = Range<usize>> {
        (self.top..self.top + self.size.height).map(move |y| {
            let start = (y * image.width + self.left) * channels;
            start..start + self.size.width * channels
        })
    }
}

//! Steps that move pixels and change none.

use host_random::Draws;

use super::Transform;
use crate::canvas::Canvas;
use crate::parameters::parameters;
use crate::{Region, Size};

parameters! {
    /// Mirrors left to right.
    HorizontalFlip {}
}

impl Transform for HorizontalFlip {
    fn apply(&self, canvas: &mut Canvas, _: &mut Draws) {
        canvas.flip_horizontally();
    }

    fn is_random(&self) -> bool {
        false
    }
}

parameters! {
    /// Mirrors top to bottom.
    VerticalFlip {}
}

impl Transform for VerticalFlip {
    fn apply(&self, canvas: &mut Canvas, _: &mut Draws) {
        canvas.flip_vertically();
    }

    fn is_random(&self) -> bool {
        false
    }
}

parameters! {
    /// Swaps rows and columns.
    Transpose {}
}

impl Transform for Transpose {
    fn apply(&self, canvas: &mut Canvas, _: &mut Draws) {
        canvas.transpose();
    }

    fn is_random(&self) -> bool {
        false
    }

    fn output_size(&self, input: Option<Size>, _: Size) -> Option<Size> {
        input.map(Size::transposed)
    }
}

parameters! {
    /// Turns counter-clockwise by 0, 1, 2 or 3 quarters, each equally likely.
    QuarterTurns {}
}

impl Transform for QuarterTurns {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let turns = draws.below(4);
        if turns % 2 == 1 {
            canvas.transpose();
        }
        if matches!(turns, 1 | 2) {
            canvas.flip_vertically();
        }
        if turns >= 2 {
            canvas.flip_horizontally();
        }
    }

    fn is_random(&self) -> bool {
        true
    }

    fn output_size(&self, input: Option<Size>, _: Size) -> Option<Size> {
        input.filter(|size| size.height == size.width)
    }
}

parameters! {
    /// Cuts the image into a grid and permutes the tiles that have the same size.
    GridShuffle {
        /// Tiles per axis.
        tiles: usize = 3, within 1.0..=64.0;
    }
}

impl GridShuffle {
    fn regions(&self, image: Size) -> Vec<Region> {
        let cut = |index: usize, length: usize| {
            let start = index * length / self.tiles;
            (start, (index + 1) * length / self.tiles - start)
        };
        let region = |index| {
            let (top, height) = cut(index / self.tiles, image.height);
            let (left, width) = cut(index % self.tiles, image.width);
            Region { top, left, size: Size::new(height, width) }
        };
        (0..self.tiles * self.tiles).map(region).collect()
    }
}

impl Transform for GridShuffle {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let (size, channels) = (canvas.size(), canvas.channels());
        let mut places = self.regions(size);
        places.sort_by_key(|tile| (tile.size.height, tile.size.width));
        let mut sources = places.clone();
        for alike in sources.chunk_by_mut(|first, second| first.size == second.size) {
            draws.shuffle(alike);
        }
        canvas.redraw(size, |old, new, _| {
            for (place, source) in places.iter().zip(&sources) {
                for (to, from) in place.spans(size, channels).zip(source.spans(size, channels)) {
                    new.pixels_mut()[to].copy_from_slice(&old.pixels()[from]);
                }
            }
        });
    }

    fn is_random(&self) -> bool {
        self.tiles > 1
    }
}

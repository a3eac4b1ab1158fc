//! Steps that blank out rectangles.

use host_random::Draws;

use super::Transform;
use crate::canvas::Canvas;
use crate::parameters::{Range, Side, parameters};
use crate::{Region, Size};

parameters! {
    /// Fills squares around uniformly drawn pixels, clipped at the edges.
    Cutout {
        /// The number of squares.
        holes: usize = 8, within 1.0..=1000.0;
        /// Their side in pixels, or below 1 as a share of the image's shorter side.
        side: Side = Side(8.0), within Side::LIMITS;
        /// Their value.
        fill: u8 = 0;
    }
}

impl Transform for Cutout {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let (size, hole) = (canvas.size(), self.side.square_in(canvas.size()));
        for _ in 0..self.holes {
            canvas.edit(|image, _| Region::clipped(size, hole, draws).fill(image, self.fill));
        }
    }

    fn is_random(&self) -> bool {
        true
    }
}

parameters! {
    /// Fills squares that lie wholly inside the image.
    CoarseDropout {
        /// The number of squares.
        holes: usize = 8, within 1.0..=1000.0;
        /// Their side in pixels, or below 1 as a share of the image's shorter side.
        side: Side = Side(8.0), within Side::LIMITS;
        /// Their value.
        fill: u8 = 0;
    }
}

impl Transform for CoarseDropout {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let (size, hole) = (canvas.size(), self.side.square_in(canvas.size()));
        for _ in 0..self.holes {
            canvas.edit(|image, _| Region::inside(size, hole, draws).fill(image, self.fill));
        }
    }

    fn is_random(&self) -> bool {
        true
    }
}

parameters! {
    /// Fills one rectangle with one uniformly drawn value. The last row and column are spared.
    RandomErasing {
        /// The rectangle's share of the image's area.
        area: Range = Range(0.02, 0.4), within 0.0..=1.0;
        /// Its width over its height.
        ratio: Range = Range(0.3, 3.0), within 0.01..=100.0;
    }
}

impl Transform for RandomErasing {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let usable = Size::new(canvas.size().height - 1, canvas.size().width - 1);
        let area = (self.area.draw(draws) * canvas.size().area() as f64).floor();
        let ratio = self.ratio.draw(draws);
        let height = ((area / ratio).sqrt() as usize).min(usable.height);
        let region =
            Region::inside(usable, Size::new(height, (ratio * height as f64) as usize), draws);
        canvas.edit(|image, _| region.fill(image, draws.below(256) as u8));
    }

    fn is_random(&self) -> bool {
        true
    }
}

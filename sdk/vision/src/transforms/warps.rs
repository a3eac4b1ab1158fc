//! Steps that turn, shift or bend the image and keep its size.

use host_random::Draws;

use super::Transform;
use crate::canvas::Canvas;
use crate::kernels::filter::{gaussian, separable};
use crate::kernels::warp::{Border, Map};
use crate::parameters::{Range, parameters};

parameters! {
    /// Turns about the centre.
    Rotate {
        /// The angle, counter-clockwise.
        degrees: Range = Range::plus_minus(90.0), within -360.0..=360.0;
        /// What lies past the edge.
        border: Border = Border::Reflect;
    }
}

impl Transform for Rotate {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let size = canvas.size();
        canvas.warp(
            size,
            Map::similarity(size, self.degrees.draw(draws), 1.0, [0.0; 2]),
            self.border,
        );
    }

    fn is_random(&self) -> bool {
        self.degrees.varies()
    }
}

parameters! {
    /// Turns and scales about the centre, then shifts.
    Affine {
        /// The shift as a share of the side, drawn for each axis.
        shift: Range = Range::plus_minus(0.0625), within -1.0..=1.0;
        /// The magnification.
        scale: Range = Range(0.9, 1.1), within 0.1..=10.0;
        /// The angle, counter-clockwise.
        degrees: Range = Range::plus_minus(45.0), within -360.0..=360.0;
        /// What lies past the edge.
        border: Border = Border::Reflect;
    }
}

impl Transform for Affine {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let size = canvas.size();
        let (degrees, scale) = (self.degrees.draw(draws), self.scale.draw(draws));
        let shift = [size.width, size.height].map(|side| self.shift.draw(draws) * side as f64);
        canvas.warp(size, Map::similarity(size, degrees, scale, shift), self.border);
    }

    fn is_random(&self) -> bool {
        self.shift.varies() || self.scale.varies() || self.degrees.varies()
    }
}

parameters! {
    /// Bends like a lens, by the radial factor 1 + k·r² + k·r⁴.
    OpticalDistortion {
        /// The strength k. The radius r is in widths and heights from the centre.
        strength: Range = Range::plus_minus(0.05), within -10.0..=10.0;
        /// What lies past the edge.
        border: Border = Border::Reflect;
    }
}

impl Transform for OpticalDistortion {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        canvas.warp(canvas.size(), Map::Radial(self.strength.draw(draws) as f32), self.border);
    }

    fn is_random(&self) -> bool {
        self.strength.varies()
    }
}

parameters! {
    /// Stretches each column and each row of a grid by its own factor.
    GridDistortion {
        /// Cells per axis.
        cells: usize = 5, within 1.0..=256.0;
        /// A cell shows 1 + this times its own length.
        stretch: Range = Range::plus_minus(0.3), within -1.0..=1.0;
        /// What lies past the edge.
        border: Border = Border::Reflect;
    }
}

impl GridDistortion {
    /// The place of each pixel along an axis. The pixels left over make further cells.
    fn axis(&self, length: usize, draws: &mut Draws) -> Vec<f32> {
        let cell = (length / self.cells).max(1);
        let mut places = Vec::with_capacity(length);
        let mut start = 0.0;
        while places.len() < length {
            let count = cell.min(length - places.len());
            let span = cell as f64 * (1.0 + self.stretch.draw(draws));
            let step = span / (count - 1).max(1) as f64;
            places.extend((0..count).map(|index| (start + step * index as f64) as f32));
            start += span;
        }
        places
    }
}

impl Transform for GridDistortion {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let size = canvas.size();
        let axes = [size.width, size.height].map(|length| self.axis(length, draws));
        canvas.warp(size, Map::Axes(axes), self.border);
    }

    fn is_random(&self) -> bool {
        self.stretch.varies()
    }
}

parameters! {
    /// Jitters a grid of points and warps each triangle between them.
    PiecewiseAffine {
        /// Points per axis, from edge to edge.
        points: usize = 4, within 2.0..=64.0;
        /// The deviation of the normal jitter, as a share of the side.
        sigma: Range = Range(0.03, 0.05), within 0.0..=1.0;
        /// What lies past the edge.
        border: Border = Border::Fill(0);
    }
}

impl Transform for PiecewiseAffine {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let size = canvas.size();
        let sigma = self.sigma.draw(draws);
        let jitter = |_| [size.width, size.height].map(|side| draws.normal() * sigma * side as f64);
        let offsets: Vec<_> = (0..self.points * self.points).map(jitter).collect();
        canvas.warp(size, Map::mesh(size, self.points, &offsets), self.border);
    }

    fn is_random(&self) -> bool {
        true
    }
}

parameters! {
    /// Moves each pixel by smoothed uniform noise.
    Elastic {
        /// The noise's amplitude in pixels, before smoothing.
        alpha: f64 = 30.0, within 0.0..=10_000.0;
        /// The deviation of the Gaussian that smooths it, in pixels.
        sigma: f64 = 7.0, within 0.1..=100.0;
        /// What lies past the edge.
        border: Border = Border::Reflect;
    }
}

impl Transform for Elastic {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let size = canvas.size();
        let kernel = gaussian(self.sigma, 4.0);
        let field = std::array::from_fn(|_| {
            let noise: Vec<_> =
                (0..size.area()).map(|_| draws.uniform(-self.alpha, self.alpha) as f32).collect();
            let mut offsets = vec![0.0; size.area()];
            separable(&noise, size, &kernel, &mut offsets, &mut Vec::new(), |_, sum| sum);
            offsets
        });
        canvas.warp(size, Map::Field(field), self.border);
        canvas.settle();
    }

    fn is_random(&self) -> bool {
        true
    }
}

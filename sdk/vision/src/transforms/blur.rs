//! Steps that blur or sharpen.

use host_random::Draws;

use super::Transform;
use crate::canvas::Canvas;
use crate::kernels::filter::{Tap, correlate, separable};
use crate::kernels::median::median;
use crate::kernels::to_byte;
use crate::parameters::{Kernels, Range, parameters};

parameters! {
    /// The mean of a square.
    BoxBlur {
        /// The sides to pick among.
        kernels: Kernels = Kernels::all(), within Kernels::LIMITS;
    }
}

impl Transform for BoxBlur {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let side = self.kernels.draw(draws);
        smooth(canvas, &vec![1.0 / side as f32; side]);
    }

    fn is_random(&self) -> bool {
        self.kernels.varies()
    }
}

parameters! {
    /// The Gaussian that OpenCV uses for a kernel's side when it is given no deviation.
    GaussianBlur {
        /// The sides to pick among.
        kernels: Kernels = Kernels::all(), within Kernels::LIMITS;
    }
}

impl Transform for GaussianBlur {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let kernel: &[f32] = match self.kernels.draw(draws) {
            3 => &[0.25, 0.5, 0.25],
            5 => &[0.0625, 0.25, 0.375, 0.25, 0.0625],
            _ => &[0.031_25, 0.109_375, 0.218_75, 0.281_25, 0.218_75, 0.109_375, 0.031_25],
        };
        smooth(canvas, kernel);
    }

    fn is_random(&self) -> bool {
        self.kernels.varies()
    }
}

fn smooth(canvas: &mut Canvas, kernel: &[f32]) {
    canvas.redraw(canvas.size(), |old, new, scratch| {
        separable(
            old.pixels(),
            old.size(),
            kernel,
            new.pixels_mut(),
            &mut scratch.floats,
            |_, sum| to_byte(sum),
        );
    });
}

parameters! {
    /// The median of a square, per channel.
    MedianBlur {
        /// The sides to pick among.
        kernels: Kernels = Kernels::all(), within Kernels::LIMITS;
    }
}

impl Transform for MedianBlur {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let side = self.kernels.draw(draws);
        canvas.edit(|image, scratch| median(image, side, scratch));
    }

    fn is_random(&self) -> bool {
        self.kernels.varies()
    }
}

parameters! {
    /// The mean along a line between two different, uniformly drawn cells of a square.
    MotionBlur {
        /// The sides to pick among.
        kernels: Kernels = Kernels::all(), within Kernels::LIMITS;
    }
}

impl Transform for MotionBlur {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let side = self.kernels.draw(draws);
        let [x0, x1, y0] = [side; 3].map(|side| draws.below(side));
        let y1 = if x0 == x1 { (y0 + 1 + draws.below(side - 1)) % side } else { draws.below(side) };
        let taps = line((x0, y0).min((x1, y1)), (x0, y0).max((x1, y1)));
        canvas.edit(|image, scratch| correlate(image, side, &taps, scratch));
    }

    fn is_random(&self) -> bool {
        true
    }
}

/// Equal weights on Bresenham's line between two different `(x, y)` cells.
fn line(from: (usize, usize), to: (usize, usize)) -> Vec<Tap> {
    let steps = from.0.abs_diff(to.0).max(from.1.abs_diff(to.1));
    let along = |from: usize, to: usize, step: usize| {
        let distance = (2 * step * from.abs_diff(to) + steps - 1) / (2 * steps);
        if to >= from { from + distance } else { from - distance }
    };
    let weight = 1.0 / (steps + 1) as f32;
    (0..=steps)
        .map(|step| Tap { x: along(from.0, to.0, step), y: along(from.1, to.1, step), weight })
        .collect()
}

parameters! {
    /// Blends the image with a sharpened copy.
    Sharpen {
        /// The copy's share.
        blend: Range = Range(0.2, 0.5), within 0.0..=1.0;
        /// The copy's brightness on flat ground.
        lightness: Range = Range(0.5, 1.0), within 0.0..=10.0;
    }
}

impl Transform for Sharpen {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let (blend, lightness) = (self.blend.draw(draws), self.lightness.draw(draws));
        blend_effect(canvas, blend, [[-1.0; 3], [-1.0, 8.0 + lightness, -1.0], [-1.0; 3]]);
    }

    fn is_random(&self) -> bool {
        self.blend.varies() || self.lightness.varies()
    }
}

parameters! {
    /// Blends the image with a copy in relief.
    Emboss {
        /// The copy's share.
        blend: Range = Range(0.2, 0.5), within 0.0..=1.0;
        /// The depth of the relief.
        strength: Range = Range(0.2, 0.7), within 0.0..=10.0;
    }
}

impl Transform for Emboss {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let (blend, depth) = (self.blend.draw(draws), self.strength.draw(draws));
        blend_effect(
            canvas,
            blend,
            [[-1.0 - depth, -depth, 0.0], [-depth, 1.0, depth], [0.0, depth, 1.0 + depth]],
        );
    }

    fn is_random(&self) -> bool {
        self.blend.varies() || self.strength.varies()
    }
}

fn blend_effect(canvas: &mut Canvas, blend: f64, effect: [[f64; 3]; 3]) {
    let taps: [Tap; 9] = std::array::from_fn(|index| {
        let (x, y) = (index % 3, index / 3);
        let unchanged = if (x, y) == (1, 1) { 1.0 - blend } else { 0.0 };
        Tap { x, y, weight: (unchanged + blend * effect[y][x]) as f32 }
    });
    canvas.edit(|image, scratch| correlate(image, 3, &taps, scratch));
}

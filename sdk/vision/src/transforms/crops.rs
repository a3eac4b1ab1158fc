//! Steps that cut a window from the image or put a frame around it.

use host_random::Draws;

use super::{Transform, ends_at_size};
use crate::canvas::Canvas;
use crate::parameters::{Range, parameters};
use crate::{Region, Size};

parameters! {
    /// Centres the image in a frame of at least a size. An odd pixel goes to the bottom and right.
    Pad {
        /// The least size; by default the model's.
        size: Option<Size> = None;
        /// Multiplies `size`, rounding, so that a frame can follow the model's size.
        scale: f64 = 1.0, within 0.1..=4.0;
        /// The frame's value.
        fill: u8 = 0;
    }
}

impl Pad {
    fn padded(&self, image: Size, target: Size) -> Size {
        let least = target.map(|side| (side * self.scale).round());
        Size::new(image.height.max(least.height), image.width.max(least.width))
    }
}

impl Transform for Pad {
    fn apply(&self, canvas: &mut Canvas, _: &mut Draws) {
        canvas.center(self.padded(canvas.size(), canvas.target(self.size)), self.fill);
    }

    fn is_random(&self) -> bool {
        false
    }

    fn output_size(&self, input: Option<Size>, model: Size) -> Option<Size> {
        Some(self.padded(input?, self.size.unwrap_or(model)))
    }

    fn check(&self) -> Result<(), String> {
        self.size.iter().try_for_each(Size::check)
    }
}

parameters! {
    /// Cuts out the centre. An image that is too small is centred on black.
    CenterCrop {
        /// The new size; by default the model's.
        size: Option<Size> = None;
    }
}

impl Transform for CenterCrop {
    fn apply(&self, canvas: &mut Canvas, _: &mut Draws) {
        canvas.center(canvas.target(self.size), 0);
    }

    fn is_random(&self) -> bool {
        false
    }

    ends_at_size!();
}

parameters! {
    /// Cuts at a uniformly drawn place. An image that is too small is centred on black.
    RandomCrop {
        /// The new size; by default the model's.
        size: Option<Size> = None;
    }
}

impl Transform for RandomCrop {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let size = canvas.target(self.size);
        canvas.crop(Region::inside(canvas.size(), size, draws));
        canvas.center(size, 0);
    }

    fn is_random(&self) -> bool {
        true
    }

    ends_at_size!();
}

parameters! {
    /// Cuts a window of drawn area and shape, and resizes it.
    RandomResizedCrop {
        /// The new size; by default the model's.
        size: Option<Size> = None;
        /// The window's share of the image's area.
        area: Range = Range(0.08, 1.0), within 0.0..=1.0;
        /// The window's width over its height, drawn log-uniformly.
        ratio: Range = Range(0.75, 4.0 / 3.0), within 0.01..=100.0;
    }
}

impl RandomResizedCrop {
    const TRIES: usize = 10;

    fn draw_window(&self, image: Size, draws: &mut Draws) -> Option<Size> {
        let area = self.area.draw(draws) * image.area() as f64;
        let ratio = libm::exp(draws.uniform(libm::log(self.ratio.0), libm::log(self.ratio.1)));
        let side = |square: f64| square.sqrt().round_ties_even() as usize;
        let window = Size::new(side(area / ratio), side(area * ratio));
        (window.area() > 0 && window.height <= image.height && window.width <= image.width)
            .then_some(window)
    }

    /// The largest window whose ratio is allowed.
    fn largest_window(&self, image: Size) -> Size {
        let side = |most: f64, limit: usize| (most.round_ties_even() as usize).clamp(1, limit);
        Size::new(
            side(image.width as f64 / self.ratio.0, image.height),
            side(image.height as f64 * self.ratio.1, image.width),
        )
    }
}

impl Transform for RandomResizedCrop {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let image = canvas.size();
        match (0..Self::TRIES).find_map(|_| self.draw_window(image, draws)) {
            Some(window) => canvas.crop(Region::inside(image, window, draws)),
            None => canvas.center(self.largest_window(image), 0),
        }
        canvas.resize(canvas.target(self.size));
    }

    fn is_random(&self) -> bool {
        true
    }

    ends_at_size!();
}

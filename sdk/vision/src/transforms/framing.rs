//! Preprocessing that finds or frames the subject: handwriting, or the back of an eye.

use host_random::Draws;

use super::{Transform, ends_at_size};
use crate::canvas::Canvas;
use crate::kernels::color::luma;
use crate::kernels::filter::{gaussian, separable};
use crate::kernels::to_byte;
use crate::parameters::parameters;
use crate::{Image, Region, Size};

/// The box around the pixels whose grey value is above `threshold`, `inset` or more from each edge.
fn bright_box(image: &Image, threshold: u8, inset: usize) -> Option<Region> {
    let (size, channels) = (image.size(), image.channels());
    let is_bright = |pixel: &[u8]| match *pixel {
        [red, green, blue] => luma(red, green, blue) > threshold,
        _ => pixel[0] > threshold,
    };
    let mut found: Option<[usize; 4]> = None;
    for (y, row) in image.rows().enumerate().take(size.height.saturating_sub(inset)).skip(inset) {
        let pixels = row
            .get(inset * channels..size.width.saturating_sub(inset) * channels)?
            .chunks_exact(channels);
        if let (Some(first), Some(last)) =
            (pixels.clone().position(is_bright), pixels.clone().rposition(is_bright))
        {
            let [top, left, _, right] = found.unwrap_or([y, first, y, last]);
            found = Some([top, left.min(first), y, right.max(last)]);
        }
    }
    found.map(|[top, left, bottom, right]| Region {
        top,
        left: left + inset,
        size: Size::new(bottom - top + 1, right - left + 1),
    })
}

parameters! {
    /// Turns dark ink on paper into bright ink on black, cropped to a square around it.
    InkCrop {
        /// The new size; by default the model's.
        size: Option<Size> = None;
        /// Values above this are ink, after inverting and stretching to 255.
        threshold: u8 = 80;
    }
}

impl InkCrop {
    /// The rim that is not searched, since scans have marks there.
    const INSET: usize = 5;
    const MARGIN: Size = Size::new(10, 13);
    /// Values below this are the paper's grain.
    const GRAIN: u8 = 28;
    const PADDING: usize = 16;

    /// As published, the box is measured from the inset corner but cut from the whole image.
    fn window(ink: Region, image: Size) -> Region {
        let widen = |first: usize, length: usize, margin: usize, limit: usize| {
            let first = first - Self::INSET;
            let start = first.saturating_sub(margin);
            (start, (first + length - 1 + margin).min(limit) - start)
        };
        let (top, height) = widen(ink.top, ink.size.height, Self::MARGIN.height, image.height);
        let (left, width) = widen(ink.left, ink.size.width, Self::MARGIN.width, image.width);
        Region { top, left, size: Size::new(height, width) }
    }
}

impl Transform for InkCrop {
    fn apply(&self, canvas: &mut Canvas, _: &mut Draws) {
        let darkest = canvas.image().pixels().iter().fold(255, |least, &value| value.min(least));
        let strongest = f64::from((255 - darkest).max(1));
        canvas.map_values(|_, value| 255.0 * f64::from(255 - value) / strongest);
        if let Some(ink) = bright_box(canvas.image(), self.threshold, Self::INSET) {
            canvas.crop(Self::window(ink, canvas.size()));
        }
        canvas.map_values(|_, value| if value < Self::GRAIN { 0.0 } else { f64::from(value) });
        let side = canvas.size().longer() + Self::PADDING;
        let padded = |length: usize| length + (side - length) / 2 * 2;
        canvas.center(Size::new(padded(canvas.size().height), padded(canvas.size().width)), 0);
        canvas.resize(canvas.target(self.size));
    }

    fn is_random(&self) -> bool {
        false
    }

    ends_at_size!();
}

parameters! {
    /// Cuts away the dark rows and columns at the edges. An all-dark image stays whole.
    TrimBorder {
        /// Grey values up to this are dark.
        threshold: u8 = 7;
    }
}

impl Transform for TrimBorder {
    fn apply(&self, canvas: &mut Canvas, _: &mut Draws) {
        if let Some(subject) = bright_box(canvas.image(), self.threshold, 0) {
            canvas.crop(subject);
        }
    }

    fn is_random(&self) -> bool {
        false
    }

    fn output_size(&self, _: Option<Size>, _: Size) -> Option<Size> {
        None
    }
}

parameters! {
    /// Cuts out the largest centred square and fills what lies outside its circle.
    CircleCrop {
        /// The value outside the circle.
        fill: u8 = 0;
    }
}

impl Transform for CircleCrop {
    fn apply(&self, canvas: &mut Canvas, _: &mut Draws) {
        canvas.center(Size::square(canvas.size().shorter()), 0);
        canvas.edit(|image, _| fill_outside_circle(image, 1.0, self.fill));
    }

    fn is_random(&self) -> bool {
        false
    }

    fn output_size(&self, input: Option<Size>, _: Size) -> Option<Size> {
        input.map(|size| Size::square(size.shorter()))
    }
}

parameters! {
    /// Fills what lies outside a centred circle, and keeps the size.
    CornerMask {
        /// The circle's diameter, as a share of the longer side.
        diameter: f64 = 1.0, within 0.1..=1.5;
        /// The value outside the circle.
        fill: u8 = 0;
    }
}

impl Transform for CornerMask {
    fn apply(&self, canvas: &mut Canvas, _: &mut Draws) {
        canvas.edit(|image, _| fill_outside_circle(image, self.diameter, self.fill));
    }

    fn is_random(&self) -> bool {
        false
    }
}

fn fill_outside_circle(image: &mut Image, diameter: f64, fill: u8) {
    let (size, channels) = (image.size(), image.channels());
    let radius = diameter * size.longer() as f64 / 2.0;
    let [centre_x, centre_y] = [size.width, size.height].map(|side| (side - 1) as f64 / 2.0);
    for (y, row) in image.rows_mut().enumerate() {
        let down = y as f64 - centre_y;
        let square = radius * radius - down * down;
        let outside =
            if square < 0.0 { size.width } else { (centre_x - square.sqrt()).ceil() as usize };
        row[..outside * channels].fill(fill);
        row[(size.width - outside) * channels..].fill(fill);
    }
}

parameters! {
    /// Ben Graham's filter, 4·(x − blurred x) + 128, which evens out the lighting.
    BenGraham {
        /// The deviation of the Gaussian blur, in pixels.
        sigma: f64 = 10.0, within 0.1..=100.0;
    }
}

impl Transform for BenGraham {
    fn apply(&self, canvas: &mut Canvas, _: &mut Draws) {
        let kernel = gaussian(self.sigma, 3.0);
        let contrast =
            |value: u8, blurred: f32| to_byte(4.0 * (f32::from(value) - blurred) + 128.0);
        canvas.redraw(canvas.size(), |old, new, scratch| {
            separable(
                old.pixels(),
                old.size(),
                &kernel,
                new.pixels_mut(),
                &mut scratch.floats,
                contrast,
            );
        });
    }

    fn is_random(&self) -> bool {
        false
    }
}

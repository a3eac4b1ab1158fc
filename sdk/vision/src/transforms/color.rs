//! Steps that change tone and colour.

use host_random::Draws;

use super::Transform;
use crate::canvas::Canvas;
use crate::kernels::{clahe, color};
use crate::parameters::{Range, parameters};

parameters! {
    /// x·(1 + contrast) + 255·brightness.
    BrightnessContrast {
        /// The offset, as a share of white.
        brightness: Range = Range::plus_minus(0.2), within -1.0..=1.0;
        /// The gain, less 1.
        contrast: Range = Range::plus_minus(0.2), within -1.0..=10.0;
    }
}

impl Transform for BrightnessContrast {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let gain = 1.0 + self.contrast.draw(draws);
        let offset = 255.0 * self.brightness.draw(draws);
        canvas.map_values(|_, value| f64::from(value) * gain + offset);
    }

    fn is_random(&self) -> bool {
        self.brightness.varies() || self.contrast.varies()
    }
}

parameters! {
    /// 255·(x/255)^gamma.
    Gamma {
        /// The exponent.
        gamma: Range = Range(0.8, 1.2), within 0.1..=10.0;
    }
}

impl Transform for Gamma {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let gamma = self.gamma.draw(draws);
        let curve: [f64; 256] =
            std::array::from_fn(|value| 255.0 * libm::pow(value as f64 / 255.0, gamma));
        canvas.map_values(|_, value| curve[usize::from(value)]);
    }

    fn is_random(&self) -> bool {
        self.gamma.varies()
    }
}

parameters! {
    /// Adds a whole number to each channel.
    RgbShift {
        /// The shift, drawn for each channel and rounded.
        shift: Range = Range::plus_minus(20.0), within -255.0..=255.0;
    }
}

impl Transform for RgbShift {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let shifts = [self.shift; 3].map(|shift| shift.draw(draws).round());
        canvas.map_values(|channel, value| f64::from(value) + shifts[channel]);
    }

    fn is_random(&self) -> bool {
        self.shift.varies()
    }
}

parameters! {
    /// Shifts 8-bit HSV by whole numbers. A one-channel image has only its value shifted.
    HueSaturationValue {
        /// The shift of the hue, whose full circle is 180.
        hue: Range = Range::plus_minus(20.0), within -180.0..=180.0;
        /// The shift of the saturation.
        saturation: Range = Range::plus_minus(20.0), within -255.0..=255.0;
        /// The shift of the value.
        value: Range = Range::plus_minus(20.0), within -255.0..=255.0;
    }
}

impl Transform for HueSaturationValue {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let shifts =
            [self.hue, self.saturation, self.value].map(|shift| shift.draw(draws).round() as i32);
        if canvas.channels() == 1 {
            canvas.map_values(|_, value| f64::from(i32::from(value) + shifts[2]));
        } else if shifts != [0; 3] {
            canvas.edit(|image, _| color::shift_hsv(image.pixels_mut().as_chunks_mut().0, shifts));
        }
    }

    fn is_random(&self) -> bool {
        self.hue.varies() || self.saturation.varies() || self.value.varies()
    }
}

parameters! {
    /// Gives every channel the pixel's grey value.
    Grayscale {}
}

impl Transform for Grayscale {
    fn apply(&self, canvas: &mut Canvas, _: &mut Draws) {
        if canvas.channels() == 3 {
            canvas.edit(|image, _| color::desaturate(image.pixels_mut().as_chunks_mut().0));
        }
    }

    fn is_random(&self) -> bool {
        false
    }
}

parameters! {
    /// Contrast-limited adaptive histogram equalization of the Lab lightness.
    Clahe {
        /// The limit on a histogram's bins, in multiples of their mean. 0 is no limit.
        clip: Range = Range(1.0, 4.0), within 0.0..=256.0;
        /// Tiles per axis.
        tiles: usize = 8, within 1.0..=64.0;
    }
}

impl Transform for Clahe {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws) {
        let clip = self.clip.draw(draws);
        canvas.edit(|image, scratch| clahe::equalize(image, clip, self.tiles, scratch));
    }

    fn is_random(&self) -> bool {
        self.clip.varies()
    }
}

//! 8-bit CIE Lab under D65, from sRGB and back.
//!
//! The way there has OpenCV's fixed-point precision, since equalizing magnifies any difference in
//! lightness. Table look-ups and arithmetic take turns on blocks, so the arithmetic vectorizes.

use std::sync::LazyLock;

use super::{bound, nearest, vectorized};

const BLOCK: usize = 256;
const TABLE: usize = 4096;
/// Linear light of 1 on the way to Lab.
const FULL_LIGHT: f64 = 2040.0;
/// Where Lab's cube root gives way to a line, and that line.
const KNEE: f32 = 6.0 / 29.0;
const SLOPE: f32 = 841.0 / 108.0;
const OFFSET: f32 = 4.0 / 29.0;
/// Linear RGB to XYZ over the white point, in 4096ths.
const TO_XYZ: [[i32; 3]; 3] = [[1777, 1541, 778], [871, 2929, 296], [73, 448, 3575]];
/// XYZ over the white point to linear RGB.
const TO_RGB: [[f32; 3]; 3] = [
    [3.079_933, -1.537_15, -0.542_782],
    [-0.921_235, 1.875_991, 0.045_244],
    [0.052_891, -0.204_043, 1.151_152],
];

struct Tables {
    linear: [i32; 256],
    /// Lab's cube root of linear light, in 32768ths.
    root: [i32; TABLE],
    encoded: [u8; TABLE],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| Tables {
    linear: std::array::from_fn(|value| {
        let value = value as f64 / 255.0;
        let light =
            if value <= 0.04045 { value / 12.92 } else { libm::pow((value + 0.055) / 1.055, 2.4) };
        (light * FULL_LIGHT).round() as i32
    }),
    root: std::array::from_fn(|light| {
        let light = light as f64 / FULL_LIGHT;
        let root = libm::cbrt(light);
        let root =
            if root > KNEE.into() { root } else { light * f64::from(SLOPE) + f64::from(OFFSET) };
        (root * 32768.0).round() as i32
    }),
    encoded: std::array::from_fn(|light| {
        let light = light as f64 / TABLE as f64;
        let value = if light <= 0.003_130_8 {
            light * 12.92
        } else {
            1.055 * libm::pow(light, 1.0 / 2.4) - 0.055
        };
        (value * 255.0).round() as u8
    }),
});

vectorized! {
    /// Fills the planes L, a and b.
    pub(crate) fn from_rgb(pixels: &[[u8; 3]], planes: [&mut [u8]; 3]) {
        let tables = &*TABLES;
        let [lightness, reds, yellows] = planes;
        let (mut xs, mut ys, mut zs) = ([0; BLOCK], [0; BLOCK], [0; BLOCK]);
        for (block, start) in pixels.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
            for (((pixel, x), y), z) in block.iter().zip(&mut xs).zip(&mut ys).zip(&mut zs) {
                let linear = |channel: usize| tables.linear[usize::from(pixel[channel])];
                (*x, *y, *z) = (linear(0), linear(1), linear(2));
            }
            for ((x, y), z) in xs.iter_mut().zip(&mut ys).zip(&mut zs) {
                let mix = |row: [i32; 3]| (row[0] * *x + row[1] * *y + row[2] * *z + 2048) >> 12;
                (*x, *y, *z) = (mix(TO_XYZ[0]), mix(TO_XYZ[1]), mix(TO_XYZ[2]));
            }
            for plane in [&mut xs, &mut ys, &mut zs] {
                for light in plane {
                    *light = tables.root[*light as usize % TABLE];
                }
            }
            let byte = |value: i32| ((value + (1 << 14)) >> 15).clamp(0, 255) as u8;
            for (output, y) in lightness[start..].iter_mut().zip(&ys) {
                *output = byte(296 * y - 1_336_934);
            }
            for (plane, scale, from, to) in
                [(&mut *reds, 500, &xs, &ys), (&mut *yellows, 200, &ys, &zs)]
            {
                for ((output, from), to) in plane[start..].iter_mut().zip(from).zip(to) {
                    *output = byte(scale * (from - to) + (128 << 15));
                }
            }
        }
    }
}

vectorized! {
    /// Fills the pixels from the planes L, a and b.
    pub(crate) fn to_rgb(planes: [&[u8]; 3], pixels: &mut [[u8; 3]]) {
        let encoded = &TABLES.encoded;
        let (mut reds, mut greens, mut blues) = ([0; BLOCK], [0; BLOCK], [0; BLOCK]);
        for (block, start) in pixels.chunks_mut(BLOCK).zip((0..).step_by(BLOCK)) {
            let colors = planes[0][start..]
                .iter()
                .zip(&planes[1][start..])
                .zip(&planes[2][start..]);
            let lights = reds.iter_mut().zip(&mut greens).zip(&mut blues);
            for (((&lightness, &redness), &yellowness), ((red, green), blue)) in colors.zip(lights)
            {
                let root = f32::from(lightness) * (100.0 / 255.0 / 116.0) + OFFSET;
                let x = cube(root + (f32::from(redness) - 128.0) * (1.0 / 500.0));
                let y = cube(root);
                let z = cube(root - (f32::from(yellowness) - 128.0) * (1.0 / 200.0));
                let mix = |row: [f32; 3]| {
                    let light = (row[0] * x + row[1] * y + row[2] * z) * TABLE as f32;
                    nearest(bound(light, 0.0, (TABLE - 1) as f32)) as u16
                };
                (*red, *green, *blue) = (mix(TO_RGB[0]), mix(TO_RGB[1]), mix(TO_RGB[2]));
            }
            for (((pixel, &red), &green), &blue) in
                block.iter_mut().zip(&reds).zip(&greens).zip(&blues)
            {
                let encode = |light: u16| encoded[usize::from(light) % TABLE];
                *pixel = [encode(red), encode(green), encode(blue)];
            }
        }
    }
}

#[inline]
fn cube(root: f32) -> f32 {
    if root > KNEE { root * root * root } else { (root - OFFSET) * (1.0 / SLOPE) }
}

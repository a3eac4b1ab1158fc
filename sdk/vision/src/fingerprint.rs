//! A perceptual hash, which survives re-encoding and resizing.

use std::f64::consts::PI;
use std::sync::LazyLock;

use crate::kernels::{Scratch, area};
use crate::{Image, Size};

const SIDE: usize = 64;
const FREQUENCIES: usize = 16;

type Spectrum = [f32; FREQUENCIES];

/// At each place, the lowest waves of the cosine transform. The constant one shows no shape.
static WAVES: LazyLock<[Spectrum; SIDE]> = LazyLock::new(|| {
    let wave = |x: usize, k: usize| libm::cos(PI * (k + 1) as f64 * (x as f64 + 0.5) / SIDE as f64);
    std::array::from_fn(|x| std::array::from_fn(|k| wave(x, k) as f32))
});

/// The signs of 16×16 low frequencies of an image's brightness, stretched to a square.
///
/// Copies differ in a few of the 256 bits, and unrelated photos in about half.
pub fn fingerprint(image: &Image) -> [u64; 4] {
    let channels = image.channels();
    let mut small = Image::new(Size::square(SIDE), channels, vec![0; SIDE * SIDE * channels]);
    area::resize(image, &mut small, &mut Scratch::default());
    let brightness = |pixel: &[u8]| pixel.iter().copied().map(f32::from).sum::<f32>();
    let spectrum_of = |row: &[u8]| spectrum(row.chunks_exact(channels).map(brightness));
    let rows: Vec<_> = small.rows().map(spectrum_of).collect();

    let mut words = [0; 4];
    for across in 0..FREQUENCIES {
        let column = spectrum(rows.iter().map(|row| row[across]));
        for (down, strength) in column.into_iter().enumerate() {
            let bit = across * FREQUENCIES + down;
            words[bit / 64] |= u64::from(strength > 0.0) << (bit % 64);
        }
    }
    words
}

fn spectrum(values: impl Iterator<Item = f32>) -> Spectrum {
    let mut sums = [0.0; FREQUENCIES];
    for (value, waves) in values.zip(&*WAVES) {
        for (sum, wave) in sums.iter_mut().zip(waves) {
            *sum += value * wave;
        }
    }
    sums
}

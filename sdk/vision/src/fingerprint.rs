//! A perceptual hash, which survives re-encoding and resizing.

use std::f64::consts::PI;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::kernels::{Scratch, area};
use crate::{Image, Size};

const SIDE: usize = 64;
const FREQUENCIES: usize = 16;

/// The lowest waves of the discrete cosine transform. The constant one says nothing of shape.
static WAVES: LazyLock<[[f64; SIDE]; FREQUENCIES]> = LazyLock::new(|| {
    let wave = |k: usize, x: usize| libm::cos(PI * (k + 1) as f64 * (x as f64 + 0.5) / SIDE as f64);
    std::array::from_fn(|k| std::array::from_fn(|x| wave(k, x)))
});

/// The signs of 16×16 low frequencies of an image's brightness, stretched to a square.
///
/// Copies differ in a few of the 256 bits, and unrelated photos in about half.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint([u64; 4]);

impl Fingerprint {
    /// The fingerprint of an image of any size.
    pub fn of(image: &Image) -> Self {
        let channels = image.channels();
        let mut small = Image::new(Size::square(SIDE), channels, vec![0; SIDE * SIDE * channels]);
        area::resize(image, &mut small, &mut Scratch::default());
        let brightness = |pixel: &[u8]| pixel.iter().copied().map(f64::from).sum::<f64>();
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
        Self(words)
    }

    /// The number of bits that differ.
    #[inline]
    pub fn distance(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(a, b)| (a ^ b).count_ones()).sum()
    }
}

fn spectrum(values: impl Iterator<Item = f64> + Clone) -> [f64; FREQUENCIES] {
    WAVES.each_ref().map(|wave| values.clone().zip(wave).map(|(value, wave)| value * wave).sum())
}

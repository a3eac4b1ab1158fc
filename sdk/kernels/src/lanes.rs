//! A block of channels, with the arithmetic that is done once for each channel.

use std::ops::{Add, AddAssign, Mul, Sub};

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

/// The channels in a block.
pub const LANES: usize = 16;

/// A block of channels in registers.
pub type Vector<S> = f32x16<S>;

#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);
    pub const ONE: Self = Self([1.0; LANES]);

    /// A pixel's channels in blocks, the last filled with zeros.
    pub fn split(channels: &[f32]) -> impl Iterator<Item = Self> {
        channels.chunks(LANES).map(Self::load)
    }

    /// The first `channels` values of some blocks.
    pub fn join(blocks: impl IntoIterator<Item = Self>, channels: usize) -> Vec<f32> {
        let mut values =
            blocks.into_iter().map(|block| block.0).collect::<Vec<_>>().into_flattened();
        values.truncate(channels);
        values
    }

    /// The first block of these values. Lanes past a pixel's last channel are never stored.
    #[inline(always)]
    pub fn load(values: &[f32]) -> Self {
        #[cold]
        fn padded(values: &[f32]) -> [f32; LANES] {
            std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(0.0))
        }
        let spare;
        Self(*if let Some(block) = values.first_chunk() {
            block
        } else {
            spare = padded(values);
            &spare
        })
    }

    #[inline(always)]
    pub fn vector<S: Simd>(self, simd: S) -> Vector<S> {
        Vector::load_array(simd, self.0)
    }

    /// Adds a vector.
    #[inline(always)]
    pub fn take_in<S: Simd>(&mut self, term: Vector<S>) {
        *self = (self.vector(term.simd) + term).into();
    }

    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> f32) -> Self {
        let mut lanes = Self::ZERO;
        for lane in 0..LANES {
            lanes.0[lane] = value(lane);
        }
        lanes
    }
}

impl<S: Simd> From<Vector<S>> for Lanes {
    #[inline(always)]
    fn from(vector: Vector<S>) -> Self {
        Self(vector.to_array())
    }
}

/// Writes the first `lanes` lanes to the start of `values`.
#[inline(always)]
pub fn store<S: Simd>(vector: Vector<S>, values: &mut [f32], lanes: usize) {
    const HALF: usize = LANES / 2;
    match lanes {
        LANES => vector.store_slice(&mut values[..LANES]),
        HALF => vector.split().0.store_slice(&mut values[..HALF]),
        _ => values[..lanes].copy_from_slice(&vector.to_array()[..lanes]),
    }
}

macro_rules! lane_by_lane {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(|lane| self.0[lane].$method(other.0[lane]))
            }
        }
    )*};
}
lane_by_lane!(Add add, Sub sub, Mul mul);

impl Mul<f32> for Lanes {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        self * Self([factor; LANES])
    }
}

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

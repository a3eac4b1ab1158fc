//! One block of channels from several pixels, in registers.
//!
//! An activation is a long chain of steps that each wait for the last. Taking each step for several
//! pixels before the next keeps the processor busy.

use std::ops::{Add, Div, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::u32x16;

use crate::lanes::{Lanes, Vector};

#[derive(Clone, Copy)]
pub struct Pack<S: Simd, const N: usize>(pub [Vector<S>; N]);

/// A value for each pixel of a [`Pack`], or one for all of them.
pub trait Operand<S: Simd, const N: usize>: Copy {
    fn of(self, simd: S, pixel: usize) -> Vector<S>;
}

impl<S: Simd, const N: usize> Operand<S, N> for Pack<S, N> {
    #[inline(always)]
    fn of(self, _: S, pixel: usize) -> Vector<S> {
        self.0[pixel]
    }
}

impl<S: Simd, const N: usize> Operand<S, N> for Lanes {
    #[inline(always)]
    fn of(self, simd: S, _: usize) -> Vector<S> {
        self.vector(simd)
    }
}

impl<S: Simd, const N: usize> Operand<S, N> for f32 {
    #[inline(always)]
    fn of(self, simd: S, _: usize) -> Vector<S> {
        Vector::splat(simd, self)
    }
}

/// Maps each vector of a pack, with the operands' vectors for the same pixel under their own names.
macro_rules! each {
    ($pack:expr, |$own:ident $(, $operand:ident)*| $result:expr) => {{
        let mut pack = $pack;
        for pixel in 0..N {
            let $own = pack.0[pixel];
            $(let $operand = $operand.of($own.simd, pixel);)*
            pack.0[pixel] = $result;
        }
        pack
    }};
}

impl<S: Simd, const N: usize> Pack<S, N> {
    /// A pack like this one, full of a value.
    #[inline(always)]
    pub fn filled(self, value: impl Operand<S, N>) -> Self {
        each!(self, |own, value| value)
    }

    /// `self * factor + term`, rounded once.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Operand<S, N>, term: impl Operand<S, N>) -> Self {
        each!(self, |own, factor, term| own.mul_add_precise(factor, term))
    }

    /// Within ±`bound`. What becomes of NaN depends on the processor.
    #[inline(always)]
    pub fn within(self, bound: f32) -> Self {
        each!(each!(self, |own| own.max(-bound)), |own| own.min(bound))
    }

    /// `at_most_zero` where that is so, and `otherwise` elsewhere and for NaN.
    #[inline(always)]
    pub fn by_sign(self, at_most_zero: f32, otherwise: impl Operand<S, N>) -> Self {
        each!(self, |own, otherwise| {
            own.simd_le(0.0).select(Vector::splat(own.simd, at_most_zero), otherwise)
        })
    }

    /// Takes the lowest bits for a number's exponent.
    #[inline(always)]
    pub fn as_exponent(self) -> Self {
        each!(self, |own| (own.bitcast::<u32x16<S>>() << 23).bitcast())
    }

    /// Adds each pixel's `self * factor` to a sum.
    #[inline(always)]
    pub fn add_to(self, sum: &mut Vector<S>, factor: impl Operand<S, N>) {
        for pixel in 0..N {
            *sum = self.0[pixel].mul_add_precise(factor.of(sum.simd, pixel), *sum);
        }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd, const N: usize, O: Operand<S, N>> $name<O> for Pack<S, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: O) -> Self {
                each!(self, |own, other| own.$method(other))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

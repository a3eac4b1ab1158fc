//! Activations and their slopes, in arithmetic that vectorizes and is the same on every CPU.
#![expect(clippy::inline_always, reason = "they must be compiled with their callers' vector width")]

/// The activation that a kernel applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Curve {
    /// None.
    Identity,
    /// max(x, 0).
    Relu,
    /// x·sigmoid(x).
    Silu,
    /// x·tanh(ln(1 + eˣ)).
    Mish,
}

/// Repeats a loop for each curve, with `$constant` set to it, so that no loop holds a branch.
macro_rules! for_curve {
    ($curve:expr, $constant:ident => $body:expr) => {
        for_curve!($curve, $constant, $body, Identity Relu Silu Mish)
    };
    ($curve:expr, $constant:ident, $body:expr, $($name:ident)*) => {
        match $curve {
            $(Curve::$name => {
                const $constant: Curve = Curve::$name;
                $body
            })*
        }
    };
}
pub(crate) use for_curve;

impl Curve {
    /// The value and the slope. A caller that uses one pays for one.
    #[inline(always)]
    pub(crate) fn at(self, x: f32) -> (f32, f32) {
        match self {
            Self::Identity => (x, 1.0),
            Self::Relu => (if x < 0.0 { 0.0 } else { x }, if x > 0.0 { 1.0 } else { 0.0 }),
            Self::Silu => {
                let sigmoid = 1.0 / (1.0 + exp(-x));
                (x * sigmoid, sigmoid * x.mul_add(1.0 - sigmoid, 1.0))
            }
            Self::Mish => {
                // With n = eˣ(eˣ + 2), the tanh is n / (n + 2).
                let power = exp(x);
                let n = power * (power + 2.0);
                let inverse = 1.0 / (n + 2.0);
                let bend = 4.0 * power * inverse * (power + 1.0) * inverse;
                (x * (n * inverse), x.mul_add(bend, n * inverse))
            }
        }
    }
}

/// eˣ to about one part in ten million. Past ±30 neither curve can tell the difference.
#[inline(always)]
fn exp(x: f32) -> f32 {
    /// Adding 1.5 × 2²³ leaves a number's nearest integer in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    const LN_2: [f32; 2] = [0.693_359_4, -2.121_944_4e-4];
    let x = if x > -30.0 { x } else { -30.0 };
    let x = if x < 30.0 { x } else { 30.0 };
    let shifted = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let halvings = ROUNDER - shifted;
    let rest = halvings.mul_add(LN_2[1], halvings.mul_add(LN_2[0], x));
    let mut series: f32 = 1.0 / 720.0;
    for term in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(rest, term);
    }
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

//! Refuses a recipe's numbers when they are out of range.

use std::ops::RangeInclusive;

/// A share of something.
pub const SHARE: RangeInclusive<f64> = 0.0..=1.0;
/// What a running average keeps of its past. Formulas divide by its distance from 1.
pub const MEMORY: RangeInclusive<f64> = 0.0..=0.999_999;
/// A learning rate. The ends keep ratios of rates within float32.
pub const RATE: RangeInclusive<f64> = 1e-12..=1e3;

/// Refuses a value outside the range, and NaN.
pub fn within(field: &str, value: f64, range: RangeInclusive<f64>) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    let (low, high) = range.into_inner();
    Err(format!("`{field}` must be from {low:?} to {high:?}, not {value:?}"))
}

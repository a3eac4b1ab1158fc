//! Favours the classes that a model predicts rarely, which raises macro recall on unseen data.

use crate::{Decision, Matrix};

/// Multiplies each class's probability by `n^exponent`, `n` being how often it is predicted.
///
/// A class that is never predicted takes the smallest count of the others. The counts come from
/// all the rows given, so pass the whole test set at once. The scores are scaled to sum to 1.
pub fn rescale_by_frequency(probabilities: &Matrix, exponent: f64) -> Decision {
    let mut counts = vec![0_u32; probabilities.columns()];
    for class in probabilities.argmax() {
        counts[class as usize] += 1;
    }
    let smallest = counts.iter().copied().filter(|&count| count > 0).min();
    let shift = |count: u32| exponent * libm::log(count.max(smallest.unwrap_or(1)).into());
    let shifts: Vec<f64> = counts.into_iter().map(shift).collect();
    Decision::from_probabilities(probabilities.shift_logits(&shifts))
}

//! The mean that leaves out the extremes.

use host_tables::Matrix;

/// The element-wise mean of one or more matrices of one shape, without the ⌊`share`·n⌋ lowest and
/// the as many highest of the n values. From a share of 0.5 it is the median.
pub fn trimmed_mean(parts: &[&Matrix], share: f64) -> Matrix {
    let first = parts.first().expect("at least one matrix");
    let size = |part: &Matrix| (part.rows(), part.columns());
    for part in parts {
        assert_eq!(size(part), size(first), "the shapes differ");
    }
    let count = parts.len();
    let dropped = ((share * count as f64) as usize).min((count - 1) / 2);
    let mut sorted = Vec::with_capacity(count);
    let means = (0..first.values().len()).map(|index| {
        sorted.clear();
        sorted.extend(parts.iter().map(|part| f64::from(part.values()[index])));
        sorted.sort_unstable_by(f64::total_cmp);
        let kept = &sorted[dropped..count - dropped];
        (kept.iter().sum::<f64>() / kept.len() as f64) as f32
    });
    Matrix::new(first.columns(), means.collect())
}

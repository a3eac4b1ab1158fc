//! A table of `f32` with one row per sample.

use std::slice::ChunksExact;

/// Row-major values: probabilities, logits or regression outputs.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix {
    columns: usize,
    values: Vec<f32>,
}

impl Matrix {
    /// Wraps whole rows of at least one column.
    pub fn new(columns: usize, values: Vec<f32>) -> Self {
        let count = values.len();
        assert!(
            columns > 0 && count.is_multiple_of(columns),
            "{count} values do not fill rows of {columns}"
        );
        Self { columns, values }
    }

    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self::new(columns, vec![0.0; rows * columns])
    }

    /// The mean of one or more matrices of one shape, summed as `f64` in the order given.
    pub fn mean(parts: &[&Self]) -> Self {
        let first = parts.first().expect("at least one matrix");
        let shape = |part: &Self| (part.rows(), part.columns);
        for part in parts {
            assert_eq!(shape(part), shape(first), "the shapes differ");
        }
        let means = (0..first.values.len()).map(|index| {
            let sum: f64 = parts.iter().map(|part| f64::from(part.values[index])).sum();
            (sum / parts.len() as f64) as f32
        });
        Self::new(first.columns, means.collect())
    }

    /// The rows of one or more matrices of one width, one matrix after the other.
    pub fn stack<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut parts = parts.into_iter();
        let mut whole = parts.next().expect("at least one matrix").clone();
        for part in parts {
            assert_eq!(part.columns, whole.columns, "the widths differ");
            whole.values.extend(&part.values);
        }
        whole
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    #[inline]
    pub fn row(&self, index: usize) -> &[f32] {
        &self.values[index * self.columns..][..self.columns]
    }

    /// One row, to change.
    #[inline]
    pub fn row_mut(&mut self, index: usize) -> &mut [f32] {
        &mut self.values[index * self.columns..][..self.columns]
    }

    /// The rows in order.
    pub fn iter_rows(&self) -> ChunksExact<'_, f32> {
        self.values.chunks_exact(self.columns)
    }

    /// All values, row after row.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The given rows, in the order given.
    pub fn select(&self, rows: &[usize]) -> Self {
        let mut values = Vec::with_capacity(rows.len() * self.columns);
        for &row in rows {
            values.extend_from_slice(self.row(row));
        }
        Self::new(self.columns, values)
    }

    /// The column of each row's highest value; the lowest such column on a tie.
    pub fn argmax(&self) -> Vec<u32> {
        self.iter_rows().map(first_highest).collect()
    }

    /// The softmax of each row.
    pub fn softmax(&self) -> Self {
        let mut values = Vec::with_capacity(self.values.len());
        let mut powers = Vec::with_capacity(self.columns);
        for row in self.iter_rows() {
            let highest = f64::from(row[first_highest(row) as usize]);
            powers.clear();
            powers.extend(row.iter().map(|&x| libm::exp(f64::from(x) - highest)));
            let total: f64 = powers.iter().sum();
            values.extend(powers.iter().map(|power| (power / total) as f32));
        }
        Self::new(self.columns, values)
    }

    /// The logistic function of each value.
    pub fn sigmoid(&self) -> Self {
        let sigmoid = |&x: &f32| (1.0 / (1.0 + libm::exp(-f64::from(x)))) as f32;
        Self::new(self.columns, self.values.iter().map(sigmoid).collect())
    }

    /// A copy with `bias`, one value per column, added to every row.
    #[must_use]
    pub fn add_bias(&self, bias: &[f32]) -> Self {
        assert_eq!(bias.len(), self.columns, "one bias per column");
        let pairs = self.values.iter().zip(bias.iter().cycle());
        Self::new(self.columns, pairs.map(|(x, bias)| x + bias).collect())
    }

    /// For rows of probabilities, what they would be with `shifts` added to their logits.
    pub(crate) fn shift_logits(&self, shifts: &[f64]) -> Self {
        let highest = shifts[first_highest(shifts) as usize];
        let factors: Vec<f64> = shifts.iter().map(|x| libm::exp(x - highest)).collect();
        let mut values = Vec::with_capacity(self.values.len());
        for row in self.iter_rows() {
            let scaled = row.iter().zip(&factors).map(|(&x, k)| f64::from(x) * k);
            let total = scaled.clone().sum::<f64>().max(f64::MIN_POSITIVE);
            values.extend(scaled.map(|x| (x / total) as f32));
        }
        Self::new(self.columns, values)
    }
}

/// The index of the first of the highest values.
pub(crate) fn first_highest<T: PartialOrd>(values: &[T]) -> u32 {
    let higher = |best: usize, next: usize| {
        if values[next] > values[best] { next } else { best }
    };
    (1..values.len()).fold(0, higher) as u32
}

//! The classes of all targets under one numbering.

use std::collections::BTreeMap;

/// The rows that share each value, in the order of the values.
pub(super) fn partition<T: Ord>(values: &[T]) -> Vec<Vec<usize>> {
    let mut parts = BTreeMap::<&T, Vec<usize>>::new();
    for (row, value) in values.iter().enumerate() {
        parts.entry(value).or_default().push(row);
    }
    parts.into_values().collect()
}

/// A stratum is one class of one target, so each row is in one stratum per target.
pub(super) struct Strata {
    /// The number of rows in each stratum.
    pub sizes: Vec<usize>,
    /// As `of_row[target][row]`.
    of_row: Vec<Vec<usize>>,
}

impl Strata {
    pub fn new(labels: &[Vec<u32>]) -> Self {
        let (mut sizes, mut of_row) = (Vec::new(), Vec::new());
        for target in labels {
            let mut strata = vec![0; target.len()];
            for class in partition(target) {
                for &row in &class {
                    strata[row] = sizes.len();
                }
                sizes.push(class.len());
            }
            of_row.push(strata);
        }
        Self { sizes, of_row }
    }

    /// The strata that the rows are in, each with its number of those rows.
    pub fn count(&self, rows: &[usize]) -> Vec<(usize, usize)> {
        let targets = self.of_row.iter();
        let mut strata: Vec<usize> =
            targets.flat_map(|of_row| rows.iter().map(|&row| of_row[row])).collect();
        strata.sort_unstable();
        let runs = strata.chunk_by(|a, b| a == b);
        runs.map(|run| (run[0], run.len())).collect()
    }
}

//! What the members of an ensemble say about the same rows.

use host_tables::Matrix;

use crate::Result;
use crate::error::require;

/// The input of a blend.
#[derive(Debug, Clone, PartialEq)]
pub struct Opinions {
    /// Each member's probabilities, all of one shape.
    pub members: Vec<Matrix>,
    /// Further features, as `extra[column][row]`. Only the stack reads them.
    pub extra: Vec<Vec<f32>>,
}

impl Opinions {
    /// Members with no further features.
    pub fn new(members: Vec<Matrix>) -> Self {
        let extra = Vec::new();
        Self { members, extra }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.members.first().map_or(0, Matrix::rows)
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.members.first().map_or(0, Matrix::columns)
    }

    /// The given rows, in the order given.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            members: self.members.iter().map(|m| m.select(rows)).collect(),
            extra: self.extra.iter().map(|e| select(e, rows)).collect(),
        }
    }

    pub(crate) fn parts(&self) -> Vec<&Matrix> {
        self.members.iter().collect()
    }

    /// The share of the members that rank each class first.
    pub(crate) fn votes(&self) -> Matrix {
        let mut counts = Matrix::zeros(self.rows(), self.classes());
        for member in &self.members {
            for (row, class) in member.argmax().into_iter().enumerate() {
                counts.row_mut(row)[class as usize] += 1.0;
            }
        }
        normalized(&counts)
    }

    pub(crate) fn check(&self) -> Result<()> {
        require!(!self.members.is_empty(), "a blend needs a member");
        let (rows, classes) = (self.rows(), self.classes());
        for (member, number) in self.members.iter().zip(1..) {
            let (its_rows, its_classes) = (member.rows(), member.columns());
            require!(
                (its_rows, its_classes) == (rows, classes),
                "member {number} of the blend has {its_rows} rows of {its_classes} classes, \
                 and the first has {rows} of {classes}"
            );
            require!(
                member.values().iter().all(|value| value.is_finite()),
                "member {number} of the blend has predictions that are not finite"
            );
        }
        require!(
            self.extra.iter().all(|column| column.len() == rows),
            "each extra column of the blend must have the members' {rows} rows"
        );
        Ok(())
    }

    pub(crate) fn check_with(&self, truth: &[u32]) -> Result<()> {
        self.check()?;
        let (rows, classes) = (self.rows(), self.classes());
        require!(
            truth.len() == rows && truth.iter().all(|&label| (label as usize) < classes),
            "the blend needs one label below {classes} for each of its {rows} rows"
        );
        Ok(())
    }
}

pub(crate) fn select<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

/// Scales each row to sum to 1. A row of zeros becomes even.
pub(crate) fn normalized(scores: &Matrix) -> Matrix {
    let even = 1.0 / scores.columns() as f64;
    let values = scores.iter_rows().flat_map(|row| {
        let sum: f64 = row.iter().copied().map(f64::from).sum();
        let share = move |score: f64| if sum > 0.0 { score / sum } else { even };
        row.iter().map(move |&score| share(score.into()) as f32)
    });
    Matrix::new(scores.columns(), values.collect())
}

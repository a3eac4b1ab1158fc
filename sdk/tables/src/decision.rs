//! What a model or an ensemble says about one target.

use crate::Matrix;

/// One target's predictions.
#[derive(Debug, Clone, PartialEq)]
pub struct Decision {
    /// The class of each row.
    pub classes: Vec<u32>,
    /// The probabilities or values behind the classes, if there are any.
    pub scores: Option<Matrix>,
}

impl Decision {
    /// Picks the most probable class of each row.
    pub fn from_probabilities(probabilities: Matrix) -> Self {
        Self { classes: probabilities.argmax(), scores: Some(probabilities) }
    }

    /// The given rows, in the order given.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            classes: rows.iter().map(|&row| self.classes[row]).collect(),
            scores: self.scores.as_ref().map(|scores| scores.select(rows)),
        }
    }
}

//! What one or more files say about each row's fold.

#[derive(PartialEq)]
pub enum Split {
    Unsaid,
    Said(Vec<u32>),
    /// They differ, or one of them has something else than folds in that column.
    Unusable,
}

impl Split {
    pub fn agreed(self) -> Option<Vec<u32>> {
        match self {
            Self::Said(folds) if folds.iter().any(|&fold| fold != folds[0]) => Some(folds),
            _ => None,
        }
    }

    pub fn select(self, rows: &[usize]) -> Self {
        match self {
            Self::Said(folds) => Self::Said(rows.iter().map(|&row| folds[row]).collect()),
            other => other,
        }
    }

    pub fn beside(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unsaid, only) | (only, Self::Unsaid) => only,
            (first, second) if first == second => first,
            _ => Self::Unusable,
        }
    }
}

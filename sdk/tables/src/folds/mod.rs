//! Ways to split the training rows, so that each model has rows to be scored on.

mod assignment;
mod given;
mod grouped;
mod holdout;
mod strata;
mod stratified;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::assignment::{Assignment, FoldsById};
use self::strata::{Strata, partition};
use crate::{Error, Result, check_range};

/// The most folds in a split.
pub const MAX_FOLDS: usize = 100;
pub(crate) const FOLD_COLUMN: &str = "fold";

/// How the training rows are split.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "name", rename_all = "snake_case", deny_unknown_fields)]
pub enum Folds {
    /// scikit-learn's `StratifiedKFold(count, shuffle=True, random_state=seed)` on the first target.
    Stratified {
        /// The number of folds.
        #[serde(default = "default_count")]
        count: usize,
        /// The seed of the split.
        #[serde(default)]
        seed: u32,
    },
    /// Folds of nearly equal size that keep each group whole.
    Grouped {
        /// The number of folds.
        #[serde(default = "default_count")]
        count: usize,
        /// The seed of the split.
        #[serde(default)]
        seed: u32,
    },
    /// Iterative stratification over all targets that keeps each group whole.
    MultilabelGrouped {
        /// The number of folds.
        #[serde(default = "default_count")]
        count: usize,
        /// The seed of the split.
        #[serde(default)]
        seed: u32,
    },
    /// One model, scored on a share of the rows. Every class keeps a row in training.
    Holdout {
        /// The share of the rows to hold out.
        #[serde(default = "default_share")]
        share: f64,
        /// The seed of the split.
        #[serde(default)]
        seed: u32,
        /// Where rows share groups, holds out whole ones instead of stratifying on the first target.
        #[serde(default)]
        grouped: bool,
    },
    /// Fold numbers from the label sheet. A row with an empty cell or -1 is never held out.
    Column {
        /// The column's name.
        column: String,
    },
    /// One model, trained on all rows, with no score.
    None {},
}

fn default_count() -> usize {
    5
}

fn default_share() -> f64 {
    0.2
}

/// What a split may depend on. All the lists have one entry per row.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    /// The labels of at least one target, as `labels[target][row]`.
    pub labels: &'a [Vec<u32>],
    /// Each row's group, if [`Folds::needs_groups`].
    pub groups: Option<&'a [String]>,
    /// The cells of [`Folds::column`].
    pub given: Option<&'a [String]>,
}

impl Folds {
    /// Refuses a count or a share that is out of range.
    pub fn check(&self) -> Result<(), String> {
        match self {
            Self::Stratified { count, .. }
            | Self::Grouped { count, .. }
            | Self::MultilabelGrouped { count, .. } => check_range("count", *count, 2..=MAX_FOLDS),
            Self::Holdout { share, .. } if !(*share > 0.0 && *share < 1.0) => {
                Err(format!("`share` must be above 0 and below 1, not {share}"))
            }
            Self::Column { column } if column.trim().is_empty() => {
                Err("`column` must name a column of the label sheet".to_owned())
            }
            _ => Ok(()),
        }
    }

    /// The column whose cells go in [`Rows::given`].
    pub fn column(&self) -> Option<&str> {
        match self {
            Self::Column { column } => Some(column),
            _ => None,
        }
    }

    /// Whether [`Rows::groups`] must be there.
    pub fn needs_groups(&self) -> bool {
        matches!(
            self,
            Self::Grouped { .. }
                | Self::MultilabelGrouped { .. }
                | Self::Holdout { grouped: true, .. }
        )
    }

    /// Splits the rows. A fold with nothing to train on or nothing to hold out is an error.
    pub fn assign(&self, rows: &Rows) -> Result<Assignment> {
        self.check().map_err(Error::Invalid)?;
        let size = rows.size()?;
        let assignment = match *self {
            Self::Stratified { count, seed } => {
                Assignment::of_parts(size, &stratified::folds(&rows.labels[0], count, seed))
            }
            Self::Grouped { count, seed } => {
                let groups = rows.shuffled_groups(seed)?;
                Assignment::of_parts(size, &grouped::by_size(groups, count))
            }
            Self::MultilabelGrouped { count, seed } => {
                let (groups, strata) = (rows.shuffled_groups(seed)?, Strata::new(rows.labels));
                Assignment::of_parts(size, &grouped::by_labels(groups, &strata, count))
            }
            Self::Holdout { share, seed, grouped } => {
                let groups = grouped.then(|| rows.shuffled_groups(seed)).transpose()?;
                let held_out = if let Some(groups) = groups.filter(|groups| groups.len() < size) {
                    holdout::groups(rows.labels, &groups, share)
                } else {
                    holdout::stratified(rows.labels, share, &mut draws(seed))
                };
                Assignment::of_parts(size, &[held_out])
            }
            Self::Column { ref column } => given::read(column, rows.given)?,
            Self::None {} => return Ok(Assignment::of_parts(size, &[])),
        };
        self.check_sides(&assignment)?;
        Ok(assignment)
    }

    fn check_sides(&self, assignment: &Assignment) -> Result<()> {
        let size = assignment.held_out_in.len();
        for fold in 0..assignment.count as u32 {
            let held_out = assignment.held_out_in.iter().filter(|&&f| f == Some(fold));
            let purpose = match held_out.count() {
                0 => "hold out",
                all if all == size => "train on",
                _ => continue,
            };
            let remedy = match self {
                Self::Holdout { .. } => {
                    "raise `share` or add rows, as each class keeps one in training"
                }
                Self::Column { .. } => "give the column at least two fold numbers",
                Self::Stratified { .. } => "lower `count` or add rows",
                _ => "lower `count` to at most the number of groups",
            };
            return Err(Error::Invalid(format!(
                "fold {fold} has none of the {size} rows to {purpose}; {remedy}"
            )));
        }
        Ok(())
    }
}

impl Rows<'_> {
    fn size(&self) -> Result<usize> {
        let size = self.labels.first().map_or(0, Vec::len);
        if size == 0 {
            return Err(Error::Invalid("there are no labelled rows to train on".to_owned()));
        }
        let texts = self.groups.into_iter().chain(self.given).map(<[_]>::len);
        let mut lengths = self.labels.iter().map(Vec::len).chain(texts);
        assert!(lengths.all(|length| length == size), "one entry per row");
        Ok(size)
    }

    /// The rows of each group. The groups' order depends on their names, not on the rows' order.
    fn shuffled_groups(&self, seed: u32) -> Result<Vec<Vec<usize>>> {
        let missing =
            "these folds need groups and the data has none; choose folds that are not grouped";
        let names = self.groups.ok_or_else(|| Error::Invalid(missing.to_owned()))?;
        let mut groups = partition(names);
        draws(seed).shuffle(&mut groups);
        Ok(groups)
    }
}

fn draws(seed: u32) -> host_random::Draws {
    host_random::Seed::new(seed.into()).with("folds").draws()
}

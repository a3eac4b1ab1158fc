//! Splits a set into folds.

use std::collections::BTreeMap;

use host_abi::{DATA, Outputs};
use host_tables::{Assignment, Folds, Rows};
use serde::{Deserialize, Serialize};

use super::Context;
use super::artifacts::{self, TRAIN};
use crate::{Data, Failure, Plugin, Result};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Deal<P: Plugin> {
    pub data: P::Data,
    pub set: String,
    pub folds: Folds,
    /// The number of folds that the plan has.
    pub count: u32,
}

impl<P: Plugin> Deal<P> {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Outputs> {
        let set = context.set(&self.set)?;
        let group = |row: usize| self.data.group(&set.ids[row], &set.labels_of(row));
        let groups: Vec<String> = (0..set.rows()).map(group).collect();
        let given = match self.folds.column().filter(|_| self.set == TRAIN) {
            Some(column) => {
                let sheet = context.folder(DATA)?.sheet(&self.data.labels().file, &[column])?;
                Some(sheet.texts(column)?)
            }
            None => None,
        };
        let rows = Rows { labels: &set.labels, groups: Some(&groups), given: given.as_deref() };
        let assignment = match self.folds.assign(&rows) {
            Ok(assignment) => assignment,
            Err(_) if self.set != TRAIN => in_turn(&groups, self.count),
            Err(error) => return Err(Failure::recipe("folds", error)),
        };
        let file = context.output(&artifacts::folds(&self.set).file);
        assignment.write(&file, &set.ids).map_err(Failure::task)?;
        Ok(Outputs::default())
    }
}

/// For an input that is too small for the recipe's folds, or lacks their column.
fn in_turn(groups: &[String], count: u32) -> Assignment {
    let mut folds = BTreeMap::new();
    let mut fold_of = |group| {
        let next = folds.len() as u32 % count;
        (count > 1).then_some(*folds.entry(group).or_insert(next))
    };
    Assignment { count: count as usize, held_out_in: groups.iter().map(&mut fold_of).collect() }
}

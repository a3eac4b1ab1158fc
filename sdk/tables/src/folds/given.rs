//! Folds that the label sheet already gives.

use std::collections::BTreeSet;

use super::{Assignment, MAX_FOLDS};
use crate::error::quoted;
use crate::{Error, Problems, Result};

/// Renumbers the column's folds from 0, in ascending order.
pub(super) fn read(column: &str, cells: Option<&[String]>) -> Result<Assignment> {
    let absent = || Error::Invalid(format!("the label sheet has no column `{column}` of folds"));
    let mut problems = Problems::default();
    let mut numbers = Vec::new();
    for (cell, row) in cells.ok_or_else(absent)?.iter().zip(1_usize..) {
        match cell.parse::<f64>() {
            Ok(-1.0) => numbers.push(None),
            Ok(number) if number >= 0.0 && number.fract() == 0.0 => {
                numbers.push(Some(number as u64));
            }
            _ if cell.is_empty() => numbers.push(None),
            _ => problems.push(format_args!(
                "`{column}` is {} in data row {row} of the label sheet; expected a fold number, \
                 or -1 or nothing for a row that is never held out",
                quoted(cell)
            )),
        }
    }
    problems.finish()?;

    let distinct: BTreeSet<u64> = numbers.iter().flatten().copied().collect();
    if distinct.len() > MAX_FOLDS {
        return Err(Error::Invalid(format!(
            "`{column}` names {} folds and the limit is {MAX_FOLDS}; if it names groups, use grouped folds",
            distinct.len()
        )));
    }
    let rank = |number: u64| distinct.range(..number).count() as u32;
    Ok(Assignment::counted(numbers.into_iter().map(|n| n.map(rank)).collect()))
}

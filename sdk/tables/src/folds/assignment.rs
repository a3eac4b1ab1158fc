//! The outcome of a split, and its file.

use std::path::Path;

use super::{FOLD_COLUMN, MAX_FOLDS};
use crate::{Ids, Result, Sheet, write_csv};

const HEADER: [&str; 2] = ["id", FOLD_COLUMN];

/// Which fold holds out each row. A fold trains on all other rows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assignment {
    /// The number of models to train: 1 for a holdout and for no split.
    pub count: usize,
    /// Each row's fold, or `None` if every model trains on it.
    pub held_out_in: Vec<Option<u32>>,
}

/// The file of an [`Assignment`], for finding folds by id.
#[derive(Debug, Clone, Default)]
pub struct FoldsById {
    /// Each row's id.
    pub ids: Ids,
    /// Each row's fold, or `None` if every model trains on it.
    pub held_out_in: Vec<Option<u32>>,
}

impl FoldsById {
    /// Reads what [`Assignment::write`] wrote.
    pub fn read(path: &Path) -> Result<Self> {
        let (ids, Assignment { held_out_in, .. }) = Assignment::read(path)?;
        Ok(Self { ids, held_out_in })
    }

    /// The fold that holds out this id, if any does.
    pub fn of(&self, id: &str) -> Option<u32> {
        self.held_out_in[self.ids.row_of(id)?]
    }

    /// [`FoldsById::of`] for each of many ids.
    pub fn of_each(&self, ids: &Ids) -> impl Iterator<Item = Option<u32>> {
        ids.rows_in(&self.ids).map(|row| self.held_out_in[row?])
    }
}

impl Assignment {
    /// Writes a CSV of `id,fold`, where an empty fold means never held out.
    pub fn write(&self, path: &Path, ids: &[String]) -> Result<()> {
        assert_eq!(ids.len(), self.held_out_in.len(), "one id per row");
        let cell = |fold: &Option<u32>| fold.map(|fold| fold.to_string()).unwrap_or_default();
        let rows = ids.iter().zip(&self.held_out_in);
        write_csv(path, &HEADER, rows.map(|(id, fold)| vec![id.clone(), cell(fold)]))
    }

    /// Reads the ids and folds that [`Assignment::write`] wrote.
    pub fn read(path: &Path) -> Result<(Ids, Self)> {
        let sheet = Sheet::read(path, &HEADER)?;
        let column = sheet.column(FOLD_COLUMN)?;
        let folds = sheet.rows().map(|row| match row.text(column) {
            "" => Ok(None),
            _ => row.label(column, MAX_FOLDS).map(Some),
        });
        let assignment = Self::counted(folds.collect::<Result<_>>()?);
        Ok((sheet.packed_ids(HEADER[0])?, assignment))
    }

    /// Has as many folds as the highest one calls for.
    pub(super) fn counted(held_out_in: Vec<Option<u32>>) -> Self {
        let last = held_out_in.iter().flatten().max();
        let count = last.map_or(1, |&last| last as usize + 1);
        Self { count, held_out_in }
    }

    /// From the rows that each fold holds out.
    pub(super) fn of_parts(size: usize, parts: &[Vec<usize>]) -> Self {
        let mut held_out_in = vec![None; size];
        for (rows, fold) in parts.iter().zip(0..) {
            for &row in rows {
                held_out_in[row] = Some(fold);
            }
        }
        let count = parts.len().max(1);
        Self { count, held_out_in }
    }
}

//! Lines up files of predictions by id.

use std::path::PathBuf;

use host_blend::Opinions;
use host_tables::{Ids, Result};

use super::predictions::{Predictions, Reader};
use super::split::Split;

/// The numbers of files that all have the same ids. Only the first file's ids are kept.
pub struct Lineup {
    pub ids: Ids,
    pub opinions: Opinions,
    pub folds: Split,
}

impl Lineup {
    /// Reads the other files, one at a time. `order` lists the rows of the first as they are wanted.
    pub fn read(
        first: Predictions,
        order: &[usize],
        others: &[PathBuf],
        reader: &mut Reader,
    ) -> Result<Self> {
        let Predictions { roll, probabilities, folds } = first;
        let (mut members, mut folds) = (vec![probabilities.select(order)], folds.select(order));
        drop(probabilities);
        for path in others {
            let file = reader.read(path)?;
            file.roll.rows_in(&roll.ids, &roll.path)?;
            let rows = roll.rows_in(&file.roll.ids, path)?;
            let rows: Vec<usize> = order.iter().map(|&row| rows[row]).collect();
            members.push(file.probabilities.select(&rows));
            folds = folds.beside(file.folds.select(&rows));
        }
        Ok(Self { ids: roll.ids, opinions: Opinions::new(members), folds })
    }
}

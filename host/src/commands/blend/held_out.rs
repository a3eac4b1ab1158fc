//! The out-of-fold files, joined with their labels.

use std::path::PathBuf;

use host_blend::Opinions;
use host_tables::Result;

use super::labels::Labels;
use super::lineup::Lineup;
use super::predictions::Reader;

/// Rows in the order of the labels, so that the files' own order changes nothing.
pub struct HeldOut {
    pub opinions: Opinions,
    pub truth: Vec<u32>,
    /// The files' folds, if they agree on two or more.
    pub folds: Option<Vec<u32>>,
    /// The number of labels. A run with one holdout predicts only some of them.
    pub labelled: usize,
}

impl HeldOut {
    pub fn read(files: &[PathBuf], reader: &mut Reader, labels: &Labels) -> Result<Self> {
        let first = reader.read(&files[0])?;
        let labelled_in = first.roll.rows_in(&labels.ids, labels.table.path)?;
        let mut order: Vec<usize> = (0..labelled_in.len()).collect();
        order.sort_unstable_by_key(|&row| labelled_in[row]);
        let Lineup { opinions, folds, .. } = Lineup::read(first, &order, &files[1..], reader)?;
        let truth = labels.truth(opinions.classes())?;
        Ok(Self {
            opinions,
            truth: order.iter().map(|&row| truth[labelled_in[row]]).collect(),
            folds: folds.agreed(),
            labelled: labels.ids.len(),
        })
    }
}

//! The out-of-fold files, joined with their labels.

use std::collections::HashSet;

use host_blend::Opinions;
use host_tables::Result;

use super::labels::Labels;
use super::predictions::{Predictions, align};

const MAX_FOLDS: usize = 100;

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
    pub fn join(files: &[Predictions], labels: &Labels) -> Result<Self> {
        files[0].check_within(&labels.ids, labels.table.path)?;
        let opinions = align(files, &labels.ids)?;
        let predicted: HashSet<&String> = files[0].ids.iter().collect();
        let rows = labels.ids.iter().zip(labels.truth(opinions.classes())?);
        let truth = rows.filter_map(|(id, class)| predicted.contains(id).then_some(class));
        Ok(Self {
            opinions,
            truth: truth.collect(),
            folds: agreed_folds(files, &labels.ids),
            labelled: labels.ids.len(),
        })
    }
}

/// Files without a fold column have no say.
fn agreed_folds(files: &[Predictions], ids: &[String]) -> Option<Vec<u32>> {
    let mut splits = files.iter().filter_map(|file| {
        let column = file.table.fold_column()?;
        let in_order = |folds: Vec<u32>| file.rows_of(ids).iter().map(|&row| folds[row]).collect();
        let folds = file.table.sheet.labels(column, MAX_FOLDS);
        Some(folds.ok().map(in_order))
    });
    let first: Vec<u32> = splits.next()??;
    let agreed = splits.all(|folds| folds.as_ref() == Some(&first));
    (agreed && first.iter().any(|&fold| fold != first[0])).then_some(first)
}

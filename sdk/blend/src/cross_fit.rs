//! Predictions for every row from fits that never saw it.

use std::collections::BTreeSet;

use host_tables::{Decision, Folds, Matrix, Rows};

/// The split of rows that come without folds, which is that of the Cassava solution.
const OWN_FOLDS: usize = 5;
const OWN_SEED: u32 = 13353;

/// Calls `each(rows to fit on, rows to predict)` for every fold, in ascending order.
///
/// `each` returns its fit, and one decision per target for the rows that it predicted. The result
/// is the fits, and one decision per target for all rows in their order.
///
/// With fewer than two distinct `folds`, the rows are dealt into up to five parts, stratified on
/// `truth`. A lone row is predicted from a fit on no rows.
pub fn cross_fit<F, E>(
    folds: &[u32],
    truth: &[u32],
    mut each: impl FnMut(&[usize], &[usize]) -> Result<(F, Vec<Decision>), E>,
) -> Result<(Vec<F>, Vec<Decision>), E> {
    let splits = splits(folds, truth);
    let outcomes = splits.iter().map(|s| each(&s.fitted, &s.predicted));
    let (fits, parts): (Vec<F>, Vec<Vec<Decision>>) = outcomes.collect::<Result<_, E>>()?;
    let decisions = (0..parts.first().map_or(0, Vec::len)).map(|target| {
        let parts: Vec<&Decision> = parts.iter().map(|part| &part[target]).collect();
        gather(&splits, &parts)
    });
    Ok((fits, decisions.collect()))
}

pub(crate) struct Split {
    pub fitted: Vec<usize>,
    pub predicted: Vec<usize>,
}

impl Split {
    pub fn new(rows: usize, is_predicted: impl FnMut(&usize) -> bool) -> Self {
        let (predicted, fitted) = (0..rows).partition(is_predicted);
        Self { fitted, predicted }
    }
}

pub(crate) fn splits(folds: &[u32], truth: &[u32]) -> Vec<Split> {
    let folds = if folds.iter().any(|&fold| fold != folds[0]) {
        assert_eq!(folds.len(), truth.len(), "one fold per row");
        folds.iter().copied().map(Some).collect()
    } else {
        let stratified = Folds::Stratified { count: OWN_FOLDS.min(truth.len()), seed: OWN_SEED };
        deal(&stratified, truth).unwrap_or_else(|| vec![None; truth.len()])
    };
    let distinct: BTreeSet<_> = folds.iter().collect();
    let split = |fold: &Option<u32>| Split::new(folds.len(), |&row| folds[row] == *fold);
    distinct.into_iter().map(split).collect()
}

/// The fold that holds out each row, or `None` where the rows are too few for these folds.
pub(crate) fn deal(folds: &Folds, truth: &[u32]) -> Option<Vec<Option<u32>>> {
    let rows = Rows { labels: &[truth.to_vec()], groups: None, given: None };
    Some(folds.assign(&rows).ok()?.held_out_in)
}

/// Puts the splits' decisions back in the order of the rows.
pub(crate) fn gather(splits: &[Split], parts: &[&Decision]) -> Decision {
    let rows: Vec<usize> = splits.iter().flat_map(|s| s.predicted.clone()).collect();
    let classes: Vec<u32> = parts.iter().flat_map(|p| p.classes.clone()).collect();
    assert_eq!(classes.len(), rows.len(), "one class per predicted row");
    let scores: Option<Vec<&Matrix>> = parts.iter().map(|p| p.scores.as_ref()).collect();
    let scores = scores.map(Matrix::stack);
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_unstable_by_key(|&place| rows[place]);
    Decision { classes, scores }.select(&order)
}

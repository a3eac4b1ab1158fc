//! Folds that keep groups whole. Large groups are placed first, and small ones even things out.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::strata::Strata;
use crate::matrix::first_highest;

/// The rows of each fold, each group going to the fold that is smallest so far.
pub(super) fn by_size(mut groups: Vec<Vec<usize>>, count: usize) -> Vec<Vec<usize>> {
    groups.sort_by_key(|rows| Reverse(rows.len()));
    let mut folds = vec![Vec::new(); count];
    for rows in groups {
        let smallest = folds.iter_mut().min_by_key(|fold| fold.len());
        smallest.expect("at least one fold").extend(rows);
    }
    folds
}

/// The rows of each fold by iterative stratification, with a group in the place of a row.
///
/// The stratum with the fewest unplaced rows is the hardest to spread, so its groups go first.
pub(super) fn by_labels(
    mut groups: Vec<Vec<usize>>,
    strata: &Strata,
    count: usize,
) -> Vec<Vec<usize>> {
    groups.sort_by_key(|rows| Reverse(rows.len()));
    let contents: Vec<_> = groups.iter().map(|rows| strata.count(rows)).collect();
    let mut groups_with = vec![Vec::new(); strata.sizes.len()];
    for (group, content) in contents.iter().enumerate() {
        for &(stratum, _) in content {
            groups_with[stratum].push(group);
        }
    }

    let mut folds = vec![Fold::new(strata); count];
    let mut unplaced = strata.sizes.clone();
    let mut queue: BTreeSet<(usize, usize)> = unplaced.iter().copied().zip(0..).collect();
    while let Some((_, rarest)) = queue.pop_first() {
        for &group in &groups_with[rarest] {
            let (rows, content) = (std::mem::take(&mut groups[group]), &contents[group]);
            if rows.is_empty() {
                continue;
            }
            let need = |fold: &Fold| Reverse((fold.overlap(content, strata), fold.rows.len()));
            let needs: Vec<_> = folds.iter().map(need).collect();
            let fold = &mut folds[first_highest(&needs) as usize];
            fold.rows.extend(rows);
            for &(stratum, rows) in content {
                fold.per_stratum[stratum] += rows;
                if queue.remove(&(unplaced[stratum], stratum)) {
                    unplaced[stratum] -= rows;
                    queue.insert((unplaced[stratum], stratum));
                }
            }
        }
    }
    folds.into_iter().map(|fold| fold.rows).collect()
}

#[derive(Clone)]
struct Fold {
    rows: Vec<usize>,
    per_stratum: Vec<usize>,
}

impl Fold {
    fn new(strata: &Strata) -> Self {
        Self { rows: Vec::new(), per_stratum: vec![0; strata.sizes.len()] }
    }

    /// For each of a group's rows, the shares of its strata that the fold already has. Choosing the
    /// least overlap adds the least to the chi-squared distance between the folds.
    fn overlap(&self, group: &[(usize, usize)], strata: &Strata) -> f64 {
        let shares = group.iter().map(|&(stratum, rows)| {
            (rows * self.per_stratum[stratum]) as f64 / strata.sizes[stratum] as f64
        });
        shares.sum()
    }
}

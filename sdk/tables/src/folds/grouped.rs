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

/// The rows of each fold by iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011).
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
            let need = |fold: &Fold| Reverse(fold.load(rarest, content, strata));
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
        Self {
            rows: Vec::new(),
            per_stratum: vec![0; strata.sizes.len()],
        }
    }

    /// How full the fold is: of the rarest stratum, then of all that a group brings, then of rows.
    fn load(
        &self,
        rarest: usize,
        group: &[(usize, usize)],
        strata: &Strata,
    ) -> (usize, f64, usize) {
        let overlap = group.iter().map(|&(stratum, rows)| {
            (rows * self.per_stratum[stratum]) as f64 / strata.sizes[stratum] as f64
        });
        (self.per_stratum[rarest], overlap.sum(), self.rows.len())
    }
}

//! Stratified folds, row for row those of scikit-learn.

use rand_mt::Mt;

use super::strata::partition;

/// The rows of each fold.
pub(super) fn folds(labels: &[u32], count: usize, seed: u32) -> Vec<Vec<usize>> {
    let mut classes = partition(labels);
    classes.sort_by_key(|rows| rows[0]);

    let mut generator = Mt::new(seed);
    let mut folds = vec![Vec::new(); count];
    let mut dealt = 0;
    for rows in classes {
        // Dealing the rows round the folds, class after class, sets each fold's quota.
        let mut tickets: Vec<usize> = (dealt..dealt + rows.len()).map(|n| n % count).collect();
        dealt += rows.len();
        tickets.sort_unstable();
        shuffle_like_numpy(&mut tickets, &mut generator);
        for (row, fold) in rows.into_iter().zip(tickets) {
            folds[fold].push(row);
        }
    }
    folds
}

/// `RandomState.shuffle`, which masks each draw and rejects those that are too large.
fn shuffle_like_numpy(items: &mut [usize], generator: &mut Mt) {
    for last in (1..items.len()).rev() {
        let mask = usize::MAX >> last.leading_zeros();
        let other = loop {
            let draw = generator.next_u32() as usize & mask;
            if draw <= last {
                break draw;
            }
        };
        items.swap(last, other);
    }
}

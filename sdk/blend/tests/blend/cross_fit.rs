use std::convert::Infallible;

use host_blend::cross_fit;
use host_random::Seed;
use host_tables::{Decision, Matrix, Sheet};

use crate::Case;

/// The rows that each split predicts. Checks that none is fitted on, and that all come back in order.
fn predicted_rows(folds: &[u32], truth: &[u32]) -> Vec<Vec<usize>> {
    let all: Vec<usize> = (0..truth.len()).collect();
    let echo = |rows: &[usize]| {
        let values = Matrix::new(1, rows.iter().map(|&row| row as f32).collect());
        let classes: Vec<u32> = rows.iter().map(|&row| row as u32).collect();
        let targets =
            [Some(values), None].map(|scores| Decision { classes: classes.clone(), scores });
        targets.to_vec()
    };
    let Ok((parts, decisions)) = cross_fit(folds, truth, |fitted, predicted| {
        let mut both = [fitted, predicted].concat();
        both.sort_unstable();
        assert_eq!(both, all);
        Ok::<_, Infallible>((predicted.to_vec(), echo(predicted)))
    });
    assert_eq!(decisions, echo(&all));
    parts
}

#[test]
fn each_distinct_fold_is_one_split() {
    let parts = predicted_rows(&[7, 2, 7, 4, 2], &[0, 1, 1, 0, 0]);
    assert_eq!(parts, [vec![1, 4], vec![3], vec![0, 2]]);
}

#[test]
fn rows_of_one_fold_are_dealt_into_up_to_five_parts() {
    let mut draws = Seed::new(0).draws();
    for rows in 1..40 {
        let truth: Vec<u32> = (0..rows).map(|_| draws.below(4) as u32).collect();
        assert_eq!(predicted_rows(&vec![3; rows], &truth).len(), rows.min(5));
    }
    for Case { folds, truth, .. } in Case::all() {
        assert_eq!(predicted_rows(&[], &truth), predicted_rows(&folds, &truth));
    }
}

#[test]
fn an_error_ends_the_fitting() {
    let failed = cross_fit::<(), _>(&[0, 1], &[0, 1], |_, predicted| Err(predicted[0]));
    assert_eq!(failed, Err(0));
}

#[test]
fn our_folds_give_the_row_order_of_the_published_cassava_predictions() {
    let Some(data) = host_testing::shared_data() else {
        return;
    };
    let read = |name| Sheet::read(&data.join("predictions").join(name), &[]).unwrap();
    let labels = read("cassava_labels.csv");
    let ids = labels.ids("image_id").unwrap();
    let rows = predicted_rows(&[], &labels.labels("label", 5).unwrap()).concat();
    let published = read("cassava_oof_a.csv").ids("image_id").unwrap();
    assert!(rows.iter().map(|&row| &ids[row]).eq(&published));
}

use host_blend::Thresholds;
use host_tables::{Matrix, Metric};
use serde::Deserialize;

use crate::reference;

const KAPPA: Metric = Metric::QuadraticKappa {};

#[derive(Deserialize)]
struct Grades {
    truth: Vec<u32>,
    values: Vec<f32>,
    rounded: Vec<u32>,
    searched_kappa: f64,
}

#[test]
fn rounding_matches_numpy_and_the_search_is_as_good_as_that_of_scipy() {
    let case: Grades = reference("grades.json");
    let values = Matrix::new(1, case.values);
    let rounded = Thresholds::rounding(5).decide(&values);
    assert_eq!(rounded.classes, case.rounded);

    let fitted = Thresholds::fit(&values, &case.truth, 5, KAPPA);
    let kappa = KAPPA.of(5, &case.truth, &fitted.decide(&values)).unwrap();
    assert!(kappa >= case.searched_kappa - 1e-9, "{kappa}");
    assert!(fitted.values().is_sorted());
}

#[test]
fn a_value_on_a_threshold_reaches_it() {
    let values = Matrix::new(1, vec![-3.0, 0.49, 0.5, 2.5, 40.0]);
    let decision = Thresholds::rounding(4).decide(&values);
    assert_eq!(decision.classes, [0, 0, 1, 3, 3]);
    assert_eq!(decision.scores, Some(values));
}

#[test]
fn thresholds_move_only_for_a_gain() {
    let fit = |values: &[f32], truth: &[u32]| {
        Thresholds::fit(&Matrix::new(1, values.to_vec()), truth, 3, KAPPA)
    };
    let rounding = Thresholds::rounding(3);
    assert_eq!(fit(&[], &[]), rounding);
    assert_eq!(fit(&[0.25, 1.0, 1.75], &[0, 1, 2]), rounding);
    let squeezed = fit(&[0.0, 0.25, 0.375], &[0, 1, 2]);
    assert_eq!(squeezed.values(), [0.125, 0.3125]);
    let mean = Thresholds::mean(&[squeezed, rounding]);
    assert_eq!(mean.values(), [0.3125, 0.90625]);
}

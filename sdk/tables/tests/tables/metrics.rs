use std::collections::BTreeMap;

use host_random::Seed;
use host_tables::{Comparison, Decision, Matrix, Metric, Scoring, rescale_by_frequency};
use serde::Deserialize;

use crate::{layout, reference};

#[derive(Deserialize)]
struct Case {
    classes: usize,
    truth: Vec<u32>,
    logits: Vec<f32>,
    scores: Vec<f32>,
    expected: BTreeMap<String, f64>,
}

fn classes(classes: &[u32]) -> Decision {
    Decision { classes: classes.to_vec(), scores: None }
}

#[test]
fn metrics_equal_scikit_learns() {
    for case in reference::<Vec<Case>>("metrics.json") {
        let decision = Decision::from_probabilities(Matrix::new(case.classes, case.scores));
        for metric in Metric::ALL {
            let found = metric.of(case.classes, &case.truth, &decision).unwrap();
            let expected = case.expected[metric.name()];
            // scikit-learn takes the logarithms of `f32` scores in `f32`.
            let tolerance = if metric.higher_is_better() { 1e-12 } else { 1e-6 * expected };
            assert!((found - expected).abs() < tolerance, "{metric:?}: {found}, {expected}");
        }
    }
}

#[test]
fn a_comparison_has_the_bits_of_the_metric_on_a_copy_of_the_rows() {
    let mut draws = Seed::new(0).draws();
    for (classes, columns) in [(2, 1), (2, 2), (3, 3), (7, 7)] {
        let truth: Vec<u32> = (0..40).map(|_| draws.below(classes) as u32).collect();
        // Few values, so that many are tied.
        let sides = [(); 2].map(|()| {
            let values = (0..40 * columns).map(|_| draws.below(12) as f32 / 11.0);
            Decision::from_probabilities(Matrix::new(columns, values.collect()))
        });
        for metric in Metric::ALL {
            let comparison = Comparison::new(metric, classes, &truth, sides.each_ref()).unwrap();
            for size in 0..60 {
                let rows: Vec<usize> = (0..size).map(|_| draws.below(40)).collect();
                let truth: Vec<u32> = rows.iter().map(|&row| truth[row]).collect();
                let [a, b] =
                    sides.each_ref().map(|it| metric.of(classes, &truth, &it.select(&rows)));
                let expected = a.zip(b).map(Into::into);
                assert_eq!(comparison.on(rows.into_iter()), expected, "{metric:?} on {size}");
            }
        }
    }
}

#[test]
fn a_comparison_tells_apart_more_kinds_of_rows_than_sixteen_bits_count() {
    let truth: Vec<u32> = (0..70_000).collect();
    let late_mistakes: Vec<u32> = truth.iter().map(|&class| class.min(62_999)).collect();
    let sides = [&classes(&truth), &classes(&late_mistakes)];
    let comparison = Comparison::new(Metric::Accuracy {}, 70_000, &truth, sides).unwrap();
    assert_eq!(comparison.on(0..70_000), Some([1.0, 0.9]));
}

#[test]
fn softmax_equals_scipys() {
    for case in reference::<Vec<Case>>("metrics.json") {
        assert_eq!(Matrix::new(case.classes, case.logits).softmax().values(), case.scores);
    }
    assert_eq!(Matrix::new(2, vec![1e4, 1e4]).softmax().values(), [0.5, 0.5]);
}

#[test]
fn a_mean_is_summed_in_double_precision() {
    let parts = [1e9, 3.0, -1e9].map(|value| Matrix::new(1, vec![value]));
    assert_eq!(Matrix::mean(&parts.each_ref()).values(), [1.0]);
}

#[test]
fn selecting_rows_keeps_classes_and_scores_together() {
    let decision = Decision::from_probabilities(Matrix::new(2, vec![0.5, 0.5, 0.25, 0.75]));
    let selected = decision.select(&[1, 0, 1]);
    assert_eq!(selected.classes, [1, 0, 1]);
    assert_eq!(selected.scores.unwrap().row(2), [0.25, 0.75]);
}

#[test]
fn one_column_is_the_probability_of_class_one() {
    let decide = |columns, values| Decision::from_probabilities(Matrix::new(columns, values));
    let one = decide(1, vec![0.25, 0.5, 0.125]);
    let two = decide(2, vec![0.75, 0.25, 0.5, 0.5, 0.875, 0.125]);
    for metric in [Metric::RocAuc {}, Metric::LogLoss {}] {
        let [one, two] = [&one, &two].map(|decision| metric.of(2, &[0, 1, 1], decision).unwrap());
        assert_eq!(one, two);
    }
}

#[test]
fn undefined_metrics_have_no_value() {
    let scored = |values| Decision::from_probabilities(Matrix::new(2, values));
    for metric in Metric::ALL {
        assert_eq!(metric.of(2, &[], &scored(vec![])), None);
        assert_eq!(metric.of(2, &[0, 1], &scored(vec![0.5; 2])), None);
        assert_eq!(metric.of(2, &[0, 2], &scored(vec![0.5; 4])), None);
        let unscored = metric.of(2, &[0, 1], &classes(&[0, 1]));
        assert_eq!(unscored.is_none(), metric.needs_scores());
    }
    assert_eq!(Metric::QuadraticKappa {}.of(5, &[2, 2], &classes(&[2, 2])), None);
    assert_eq!(Metric::RocAuc {}.of(2, &[1, 1], &scored(vec![0.5; 4])), None);
    assert_eq!(Metric::RocAuc {}.of(2, &[0, 1], &scored(vec![f32::NAN; 4])), None);
    assert_eq!(Metric::LogLoss {}.of(2, &[0], &scored(vec![2.5, -1.0])), None);
}

#[test]
fn bengali_weighs_the_root_twice() {
    let targets = layout("id", &[("root", 168), ("vowel", 11), ("consonant", 7)]).targets;
    let truth = vec![vec![0, 0, 1, 1]; 3];
    let decisions = [[0, 2, 1, 1], [0, 0, 1, 1], [0, 1, 1, 1]].map(|row| classes(&row));
    let score = |weights: &[f64]| {
        let scoring = Scoring { metric: Metric::MacroRecall {}, weights: weights.to_vec() };
        scoring.score(&targets, &truth, &decisions)
    };
    let weighted = score(&[2.0, 1.0, 1.0]).unwrap();
    assert_eq!((weighted.value, weighted.per_target), (0.6875, vec![0.5, 1.0, 0.75]));
    assert_eq!(score(&[]).unwrap().value, 0.75);
    assert_eq!(score(&[2.0, 1.0]), None);
}

#[test]
fn rescaling_gives_the_recipes_check_values() {
    let rows = [[0.9, 0.1, 0.0], [0.8, 0.15, 0.05], [0.55, 0.4, 0.05], [0.2, 0.7, 0.1]];
    let probabilities = Matrix::new(3, rows.concat());
    assert_eq!(rescale_by_frequency(&probabilities, -0.6).classes, [0, 0, 1, 1]);
    assert_eq!(rescale_by_frequency(&probabilities, 0.0).classes, [0, 0, 0, 1]);
    // With counts of 3, 1 and 1, the first row becomes 0.3, 0.1 and 0 before it is scaled.
    let scores = rescale_by_frequency(&probabilities, -1.0).scores.unwrap();
    assert!((scores.row(0)[0] - 0.75).abs() < 1e-6);
    assert!((scores.row(3)[1] / scores.row(3)[2] - 7.0).abs() < 1e-5);
}

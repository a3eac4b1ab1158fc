use std::path::Path;

use host_blend::{Fitted, LightGbm, Method, Stack};
use host_tables::{Folds, Metric, Rows};
use serde_json::json;

use crate::{Case, assert_refused, assert_scores, guesses, lightgbm, method};

#[test]
fn probabilities_equal_those_of_python() {
    let lib = lightgbm();
    for case in Case::all() {
        let kinds =
            [("ranks", &case.stack_of_ranks), ("probabilities", &case.stack_of_probabilities)];
        for (features, expected) in kinds {
            let stack = method(json!({"name":"stack","features":features,"rounds":case.rounds}));
            let found = stack.cross_fit(&case.opinions(), &case.folds, &case.truth, Some(&lib));
            assert_scores(&found.unwrap().1, expected, 0.0);
        }
    }
}

#[test]
fn fits_depend_on_neither_threads_nor_storage() {
    let (lib, case) = (lightgbm(), Case::all().remove(0));
    let stack = method(json!({ "name": "stack", "rounds": 20 }));
    let [one, four] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let run = || stack.cross_fit(&case.opinions(), &[], &case.truth, Some(&lib));
        pool.unwrap().install(run).unwrap()
    });
    assert_eq!(one, four);
    let stored = serde_json::to_string(&one.0).unwrap();
    assert_eq!(serde_json::from_str::<Vec<Fitted>>(&stored).unwrap(), one.0);
}

#[test]
fn patience_keeps_the_best_round_on_a_share_of_the_fitted_rows() {
    let (lib, case) = (lightgbm(), Case::all().remove(0));
    let opinions = case.opinions();
    let holdout = Folds::Holdout { share: 0.2, seed: 13353, grouped: false };
    let rows = Rows { labels: std::slice::from_ref(&case.truth), groups: None, given: None };
    let parts = holdout.assign(&rows).unwrap().held_out_in;
    let all: Vec<usize> = (0..parts.len()).collect();
    let (watched, learned): (Vec<_>, Vec<_>) = all.iter().partition(|&&row| parts[row].is_some());
    let truth = |rows: &[usize]| rows.iter().map(|&r| case.truth[r]).collect::<Vec<_>>();
    let predict = |rounds, patience, rows: &[usize]| {
        let stack =
            Method::Stack(Stack { rounds, patience, learning_rate: 0.2, ..Stack::default() });
        let fit = stack.fit(&opinions.select(rows), &truth(rows), Some(&lib));
        let decision = stack.apply(&[fit.unwrap()], &opinions.select(&watched), Some(&lib));
        decision.unwrap()
    };
    let accuracy = |rounds| {
        let decision = predict(rounds, None, &learned);
        Metric::Accuracy {}.of(case.classes, &truth(&watched), &decision)
    };
    let mut best = 1;
    while let Some(better) = (best + 1..=best + 4).find(|&next| accuracy(next) > accuracy(best)) {
        best = better;
    }
    assert!(best > 1);
    assert_eq!(predict(9999, Some(4), &all), predict(best, None, &learned));
}

#[test]
fn tiny_inputs_give_probabilities() {
    let lib = lightgbm();
    let shapes = [(1, 30, 2), (3, 30, 5), (1, 1, 2), (2, 2, 3), (2, 7, 4)];
    let settings = [
        json!({ "name": "weights" }),
        json!({ "name": "stack", "rounds": 10 }),
        json!({ "name": "stack", "rounds": 10, "min_rows": 1 }),
        json!({ "name": "stack", "rounds": 10, "patience": 2, "features": "probabilities" }),
        json!({ "name": "stack", "rounds": 10, "patience": 2, "min_rows": 1 }),
    ];
    for method in settings.map(method) {
        for (members, rows, classes) in shapes {
            // Past two classes, some never occur.
            let truth: Vec<u32> = (0..rows).map(|row| u32::from(row % 3 == 0)).collect();
            let opinions = guesses(members, rows, classes);
            let found = method.cross_fit(&opinions, &[], &truth, Some(&lib));
            let (fits, decision) = found.unwrap();
            let scores = decision.scores.unwrap();
            assert_eq!((scores.rows(), scores.columns()), (rows, classes));
            for row in scores.iter_rows() {
                assert!((row.iter().sum::<f32>() - 1.0).abs() < 1e-5, "{row:?}");
            }
            let empty = method.apply(&fits, &opinions.select(&[]), Some(&lib));
            assert!(empty.unwrap().classes.is_empty());
        }
    }
}

#[test]
fn wrong_libraries_and_models_are_refused() {
    let absent = Path::new("/absent/lib_lightgbm.so");
    assert_refused(LightGbm::open(absent), "No such file");
    assert_refused(LightGbm::open(Path::new("libm.so.6")), "LGBM_");

    let (lib, case) = (lightgbm(), Case::all().remove(0));
    let stack = method(json!({ "name": "stack", "rounds": 3 }));
    let fit = stack.fit(&case.opinions(), &case.truth, Some(&lib));
    let Ok(Fitted::Stack { model }) = fit else {
        panic!("{fit:?}");
    };
    let apply = |model: &str, opinions| {
        let model = model.to_owned();
        stack.apply(&[Fitted::Stack { model }], &opinions, Some(&lib))
    };
    assert_refused(apply(&model, guesses(2, 4, 5)), "number of features");
    assert_refused(apply(&model, guesses(2, 4, 3)), "3 classes");
    assert_refused(apply(&model[..1000], case.opinions()), "incomplete");
}

use host_blend::{Fitted, Method, Opinions, trimmed_mean};
use host_tables::Matrix;
use serde_json::json;

use crate::{Case, assert_refused, assert_scores, guesses, method};

#[test]
fn unfitted_methods_match_numpy_and_scipy() {
    for case in Case::all() {
        let blend = |name| method(json!({ "name": name })).apply(&[], &case.opinions(), None);
        assert_scores(&blend("mean").unwrap(), &case.mean, 1e-6);
        assert_scores(&blend("trimmed").unwrap(), &case.trimmed, 1e-6);
        assert_eq!(blend("vote").unwrap().classes, case.vote);
    }
}

#[test]
fn weights_match_scipy() {
    for case in Case::all() {
        let (method, opinions) = (Method::Weights {}, case.opinions());
        let fit = method.fit(&opinions, &case.truth, None).unwrap();
        let Fitted::Weights { weights } = &fit else {
            panic!("{fit:?}");
        };
        for (found, expected) in weights.iter().zip(&case.weights) {
            assert!(*found >= 0.0 && (found - expected).abs() < 1e-4, "{fit:?}");
        }
        let decision = method.apply(&[fit], &opinions, None).unwrap();
        assert_scores(&decision, &case.weighted, 1e-4);
    }
}

#[test]
fn several_fits_are_averaged() {
    let members = [[1.0, 0.0], [0.0, 1.0]].map(|row| Matrix::new(2, row.into()));
    let fits = [[1.0, 0.0], [0.5, 0.5]].map(|w| Fitted::Weights { weights: w.into() });
    let decision = Method::Weights {}.apply(&fits, &Opinions::new(members.into()), None);
    assert_scores(&decision.unwrap(), &[0.75, 0.25], 0.0);
}

#[test]
fn trimming_drops_from_each_end() {
    let parts = [9.0, 1.0, 2.0, 3.5, 2.4, 3.0, 2.0, 0.0].map(|x| Matrix::new(1, vec![x]));
    let mean = |share| trimmed_mean(&parts.each_ref(), share).values()[0];
    assert_eq!([0.12, 0.25, 0.9].map(mean), [2.8625, 2.35, 2.2]);
}

#[test]
fn bad_settings_are_named() {
    let cases = [
        ("trimmed", "share", json!(0.5)),
        ("stack", "rounds", json!(0)),
        ("stack", "patience", json!(0)),
        ("stack", "leaves", json!(1)),
        ("stack", "feature_share", json!(1.5)),
        ("stack", "l2", json!(-1)),
        ("stack", "seed", json!(u32::MAX)),
    ];
    for (name, key, value) in cases {
        assert_refused(method(json!({ "name": name, key: value })).check(), key);
        let misspelt = serde_json::from_value::<Method>(json!({ "name": name, "shore": 1 }));
        assert_refused(misspelt, "unknown field `shore`");
    }
}

#[test]
fn inputs_that_do_not_go_together_are_refused() {
    let (weights, opinions) = (Method::Weights {}, guesses(2, 3, 2));
    assert_refused(weights.fit(&opinions, &[0, 1, 2], None), "below 2");
    assert_refused(weights.fit(&opinions, &[0, 1], None), "3 rows");
    assert_refused(weights.apply(&[], &opinions, None), "never fitted");
    let fits = [weights.fit(&opinions, &[0, 1, 1], None).unwrap()];
    assert_refused(weights.apply(&fits, &guesses(3, 3, 2), None), "2 members");

    let stack = method(json!({ "name": "stack" }));
    assert_refused(stack.fit(&opinions, &[0, 1, 1], None), "LightGBM");
    assert_refused(stack.apply(&fits, &opinions, None), "another method");

    let mean = |members| Method::Mean {}.apply(&[], &Opinions::new(members), None);
    assert_refused(mean(vec![]), "needs a member");
    assert_refused(mean(vec![Matrix::new(1, vec![f32::NAN])]), "not finite");
    let uneven = vec![Matrix::zeros(3, 2), Matrix::zeros(2, 2)];
    assert_refused(mean(uneven), "member 2");
}

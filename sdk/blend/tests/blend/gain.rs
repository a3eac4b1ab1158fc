use host_blend::Gain;
use host_random::Seed;
use host_tables::{Decision, Matrix, Metric};
use serde::Deserialize;

use crate::reference;

#[derive(Deserialize)]
struct Hits {
    baseline: Vec<u32>,
    candidate: Vec<u32>,
    gain: [f64; 3],
}

#[test]
fn the_interval_matches_scipy() {
    let case: Hits = reference("gain.json");
    let truth = vec![1; case.baseline.len()];
    let [candidate, baseline] =
        [case.candidate, case.baseline].map(|classes| Decision { classes, scores: None });
    let gain = |candidate| {
        let seed = Seed::new(0);
        Gain::bootstrap(Metric::Accuracy {}, 2, &truth, candidate, &baseline, seed).unwrap()
    };
    let (found, [value, low, high]) = (gain(&candidate), case.gain);
    assert!((found.value - value).abs() < 1e-12);
    assert!((found.low - low).abs() < 0.0011, "{found:?} {low}");
    assert!((found.high - high).abs() < 0.0011, "{found:?} {high}");
    assert!(!found.is_within_noise() && gain(&baseline).is_within_noise());
    assert_eq!(found, gain(&candidate));
}

#[test]
fn a_lower_loss_is_a_gain_and_an_undefined_metric_has_none() {
    let [sure, unsure] = [[0.0, 1.0], [0.5, 0.5]]
        .map(|row| Decision::from_probabilities(Matrix::new(2, row.into())));
    let gain = |metric| Gain::bootstrap(metric, 2, &[1], &sure, &unsure, Seed::new(0));
    let found = gain(Metric::LogLoss {}).unwrap();
    assert!((found.low - std::f64::consts::LN_2).abs() < 1e-6);
    assert_eq!(gain(Metric::RocAuc {}), None);
}

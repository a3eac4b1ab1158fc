//! Each step and view against Albumentations or OpenCV.

use std::collections::BTreeMap;
use std::fs;

use host_vision::{Buffers, Image, Pipeline, Step, View, decode};
use serde::Deserialize;

use crate::{MODEL, difference, run, step_names};

/// Steps whose whole effect is a draw, which `chance.rs` measures.
const MEASURED_ELSEWHERE: [&str; 7] = [
    "one_of",
    "grid_shuffle",
    "additive_noise",
    "gaussian_noise",
    "cutout",
    "coarse_dropout",
    "random_erasing",
];

#[derive(Debug, Deserialize)]
struct Case {
    input: String,
    expected: String,
    channels: usize,
    seed: u64,
    step: Option<Step>,
    view: Option<View>,
}

/// The largest and the mean difference allowed, in 8-bit levels. The catalogue states the same.
fn tolerance(name: &str, channels: usize) -> (u8, f64) {
    match name {
        "resize" | "resize_short_side" | "random_scale" | "random_resized_crop" | "ink_crop" => {
            (1, 0.15)
        }
        "rotate" | "affine" | "optical_distortion" | "grid_distortion" | "piecewise_affine"
        | "elastic" | "view" | "sharpen" | "emboss" | "ben_graham" => (1, 0.005),
        "gaussian_blur" => (1, 0.04),
        "hue_saturation_value" if channels == 3 => (1, 0.4),
        "clahe" if channels == 3 => (5, 0.06),
        _ => (0, 0.0),
    }
}

#[test]
fn steps_and_views_agree_with_their_references() {
    let folder = host_testing::reference("sdk/vision/tests/reference/transforms.py");
    let cases: Vec<Case> =
        serde_json::from_slice(&fs::read(folder.join("cases.json")).unwrap()).unwrap();
    let mut worst = BTreeMap::new();
    for case in &cases {
        let load = |name: &str| -> Image {
            decode(&fs::read(folder.join(name)).unwrap(), case.channels).unwrap()
        };
        let (input, expected) = (load(&case.input), load(&case.expected));
        let found = match case.view {
            Some(view) => view.apply(&input, &mut Buffers::default()).clone(),
            None => run(&Pipeline::new(case.step.as_slice(), MODEL).unwrap(), &input, case.seed),
        };
        assert_eq!(found.size(), expected.size(), "{case:?}");
        let (largest, mean) = difference(found.pixels(), expected.pixels());
        let name = case.step.as_ref().map_or("view", Step::name);
        let entry = worst.entry((name, case.channels)).or_insert((0, 0.0));
        *entry = (largest.max(entry.0), mean.max(entry.1));
    }
    for name in step_names() {
        let covered =
            worst.keys().any(|key| key.0 == name) || MEASURED_ELSEWHERE.contains(&name.as_str());
        assert!(covered, "`{name}` has no reference");
    }
    worst.retain(|&(name, channels), found| {
        let allowed = tolerance(name, channels);
        found.0 > allowed.0 || found.1 > allowed.1
    });
    assert!(worst.is_empty(), "past the tolerance: {worst:.3?}");
}

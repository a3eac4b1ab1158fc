use host_optim::{Loss, LossConfig, Truth};
use serde::Deserialize;
use serde_json::json;
use tch::{Device, Kind, Tensor};

use crate::reference::{Tensors, assert_close, facts, parse};

#[derive(Deserialize)]
struct Facts {
    configs: Vec<LossConfig>,
    counts: Vec<usize>,
    own_weight: f64,
}

fn value_and_gradient(loss: &Loss, output: &Tensor, truth: &Truth) -> (Tensor, Tensor) {
    let output = output.detach().set_requires_grad(true);
    let value = loss.of(&output, truth);
    value.backward();
    (value, output.grad())
}

fn value(config: serde_json::Value, output: &Tensor, labels: &[i64]) -> f64 {
    let loss = Loss::new(&parse(config), &[], Device::Cpu);
    loss.of(output, &Truth::plain(&Tensor::from_slice(labels))).double_value(&[])
}

#[test]
fn values_and_gradients_equal_the_reference() {
    let (Facts { configs, counts, own_weight }, tensors) = (facts("losses"), Tensors::of("losses"));
    for (index, config) in configs.iter().enumerate() {
        assert_eq!(config.check(), Ok(()));
        let get = |name: &str| tensors.get(&format!("{index}.{name}"));
        assert_eq!(get("output").size()[1], config.output_width(counts.len()) as i64);
        let loss = Loss::new(config, &counts, Device::Cpu);
        for (kind, mixed) in [("plain", None), ("mixed", Some((get("partners"), own_weight)))] {
            let truth = Truth { labels: get("labels"), mixed };
            let (value, gradient) = value_and_gradient(&loss, get("output"), &truth);
            let what = format!("{kind} {config:?}");
            assert_close(&value, get(&format!("{kind}.loss")), 1e-6, &what);
            assert_close(&gradient, get(&format!("{kind}.gradient")), 1e-6, &what);
        }
    }
}

#[test]
fn cassava_check_values_hold() {
    let logits = Tensor::from_slice2(&[[2.0_f32, 1.0, 0.0, -1.0, -2.0]]);
    let checks = [("cross_entropy", 0.851_914), ("taylor", 1.003_878), ("complement", -0.095_623)];
    for (name, expected) in checks {
        let actual = value(json!({"name": name, "smoothing": 0.2}), &logits, &[0]);
        assert!((actual - expected).abs() < 1e-6, "{name} gives {actual}");
    }
}

#[test]
fn ohem_rounds_down_but_keeps_a_row() {
    // The rows' losses are 100, 200, and so on up to 10,000.
    let wrong = Tensor::arange_start(1, 101, (Kind::Float, Device::Cpu)) * 100.0;
    let logits = Tensor::stack(&[wrong.zeros_like(), wrong], 1);
    for (keep, expected) in [(0.0, 1e4), (0.029, 9950.0), (0.29, 8600.0), (1.0, 5050.0)] {
        let actual = value(json!({"name": "ohem", "keep": keep}), &logits, &[0; 100]);
        assert!((actual - expected).abs() < 0.01, "keeping {keep} gives {actual}");
    }
}

#[test]
fn ohem_gives_ties_to_the_earlier_rows() {
    let loss = Loss::new(&parse(json!({"name": "ohem", "keep": 0.5})), &[], Device::Cpu);
    let logits = Tensor::zeros([4, 2], (Kind::Float, Device::Cpu));
    let labels = Tensor::from_slice(&[0_i64; 4]);
    let (_, gradient) = value_and_gradient(&loss, &logits, &Truth::plain(&labels));
    assert_eq!(gradient.select(1, 1), Tensor::from_slice(&[0.25_f32, 0.25, 0.0, 0.0]));
}

#[test]
fn extreme_outputs_of_any_float_type_give_finite_results() {
    let (Facts { configs, counts, .. }, tensors) = (facts("losses"), Tensors::of("losses"));
    let extremes =
        [(Kind::Float, 0.0), (Kind::Float, 40.0), (Kind::Half, 1e3), (Kind::BFloat16, 1e25)];
    for (index, config) in configs.iter().enumerate() {
        let get = |name: &str| tensors.get(&format!("{index}.{name}"));
        let loss = Loss::new(config, &counts, Device::Cpu);
        let truth = Truth { labels: get("labels"), mixed: Some((get("partners"), 0.5)) };
        // A squared error of 1e50 is rightly infinite.
        let largest = if matches!(config, LossConfig::SquaredError {}) { 1e15 } else { f64::MAX };
        for (kind, scale) in extremes {
            let output = (get("output") * largest.min(scale)).to_kind(kind);
            let (value, gradient) = value_and_gradient(&loss, &output, &truth);
            assert_eq!((value.kind(), value.dim()), (Kind::Float, 0));
            let sum = (value + gradient.sum(Kind::Double)).double_value(&[]);
            assert!(sum.is_finite(), "{config:?} at {scale}");
        }
    }
}

#[test]
fn classes_without_rows_leave_the_others_weights_alone() {
    let logits = Tensor::zeros([2, 3], (Kind::Float, Device::Cpu));
    let labels = Tensor::from_slice(&[0_i64, 2]);
    let balanced = |counts: &[usize]| {
        let loss = Loss::new(&parse(json!({"name": "class_balanced"})), counts, Device::Cpu);
        loss.of(&logits, &Truth::plain(&labels)).double_value(&[])
    };
    assert!((balanced(&[7, 0, 7]) - libm::log(3.0)).abs() < 1e-6);
    assert!(balanced(&[0, 0, 0]).is_finite());
}

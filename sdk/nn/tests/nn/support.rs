//! Small models and comparisons that the tests share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use host_nn::{Classifier, Init, Input, ModelConfig, Parameters, Pass, tensor_file};
use host_random::Seed;
use serde_json::Value;
use tch::{Device, Tensor};

pub const TOLERANCE: f64 = 1e-4;
pub const THREE_OUTPUTS: [(&str, usize); 3] = [("root", 6), ("vowel", 4), ("consonant", 3)];

pub fn expected() -> PathBuf {
    host_testing::reference("sdk/nn/tests/reference/expected.py")
}

pub fn build(
    config: &Value,
    [channels, height, width]: [usize; 3],
    outputs: &[(&str, usize)],
) -> (Parameters, Classifier) {
    host_runtime::configure(1);
    let config: ModelConfig = serde_json::from_value(config.clone()).expect("a model's table");
    let parameters = Parameters::new(Device::Cpu, Seed::new(0));
    let input = Input { channels, height, width };
    let model = Classifier::new(&parameters.root(), &config, input, outputs).expect("a model");
    (parameters, model)
}

pub fn noise(shape: &[usize]) -> Tensor {
    let scope = Parameters::new(Device::Cpu, Seed::new(1)).root();
    scope.buffer("noise", shape, Init::Normal { std: 1.0 })
}

pub fn step(number: u64) -> Pass {
    Pass::training(Seed::new(2).at(number))
}

pub fn logits(model: &Classifier, images: &Tensor, pass: &Pass) -> Tensor {
    Tensor::cat(&model.forward(images, pass).heads, 1)
}

/// One step of plain gradient descent. Returns the loss.
pub fn descend(parameters: &Parameters, loss: &Tensor, rate: f64) -> f64 {
    loss.backward();
    let _no_gradients = tch::no_grad_guard();
    for (_, mut tensor) in parameters.trainable() {
        tensor -= tensor.grad() * rate;
        tensor.zero_grad();
    }
    loss.double_value(&[])
}

pub fn read(path: &Path) -> BTreeMap<String, Tensor> {
    tensor_file::read(path).expect("a tensor file").into_iter().collect()
}

pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> T {
    serde_json::from_slice(&std::fs::read(path).expect("a file")).expect("JSON")
}

/// A copy of every tensor, which later steps leave alone.
pub fn snapshot(parameters: &Parameters) -> BTreeMap<String, Tensor> {
    let copy = |(name, tensor): (String, Tensor)| (name, tensor.detach().copy());
    parameters.tensors().into_iter().map(copy).collect()
}

/// The names of the tensors that differ from a snapshot.
pub fn changed(parameters: &Parameters, before: &BTreeMap<String, Tensor>) -> Vec<String> {
    let differs =
        |(name, tensor): (String, Tensor)| (!tensor.equal(&before[&name])).then_some(name);
    parameters.tensors().into_iter().filter_map(differs).collect()
}

pub fn magnitude(tensor: &Tensor) -> f64 {
    tensor.abs().max().double_value(&[])
}

/// The largest difference, relative to the largest expected value.
pub fn error(found: &Tensor, expected: &Tensor) -> f64 {
    assert_eq!(found.size(), expected.size());
    magnitude(&(found - expected)) / magnitude(expected)
}

#[track_caller]
pub fn assert_close(found: &Tensor, expected: &Tensor, what: &str) {
    let error = error(found, expected);
    assert!(error < TOLERANCE, "{what} is off by {error:e}");
}

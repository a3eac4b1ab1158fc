//! Reads what `tests/reference/training.py` wrote, and compares with it.

use std::fs;

use host_optim::Named;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tch::{Kind, Tensor};

const SCRIPT: &str = "sdk/optim/tests/reference/training.py";

pub fn facts<T: DeserializeOwned>(part: &str) -> T {
    let path = host_testing::reference(SCRIPT).join(format!("{part}.json"));
    serde_json::from_slice(&fs::read(path).expect("the facts")).expect("facts of this shape")
}

pub struct Tensors(Named);

impl Tensors {
    pub fn of(part: &str) -> Self {
        let path = host_testing::reference(SCRIPT).join(format!("{part}.safetensors"));
        let mut tensors = Tensor::read_safetensors(path).expect("the tensors");
        tensors.sort_by(|(a, _), (b, _)| a.cmp(b));
        Self(tensors)
    }

    pub fn get(&self, name: &str) -> &Tensor {
        find(&self.0, name)
    }

    /// Copies of the tensors named `GROUP.NAME`, under `NAME`.
    pub fn group(&self, group: &str) -> Named {
        let prefix = format!("{group}.");
        let member = |(name, tensor): &(String, Tensor)| {
            Some((name.strip_prefix(&prefix)?.to_owned(), tensor.copy()))
        };
        self.0.iter().filter_map(member).collect()
    }
}

pub fn find<'a>(tensors: &'a Named, wanted: &str) -> &'a Tensor {
    &tensors.iter().find(|(name, _)| name == wanted).expect(wanted).1
}

/// Other handles on the same tensors.
pub fn share(tensors: &Named) -> Named {
    tensors.iter().map(|(name, tensor)| (name.clone(), tensor.shallow_clone())).collect()
}

pub fn parse<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).expect("a valid config")
}

/// The largest error may be this share of the largest expected value.
#[track_caller]
pub fn assert_close(actual: &Tensor, expected: &Tensor, tolerance: f64, what: &str) {
    assert_eq!(actual.size(), expected.size(), "{what}");
    let peak = |tensor: &Tensor| tensor.abs().max().double_value(&[]);
    let error = peak(&(actual.to_kind(Kind::Double) - expected));
    let allowed = tolerance * peak(expected);
    assert!(error <= allowed, "{what}: off by {error:e}, where {allowed:e} is allowed");
}

#[track_caller]
pub fn assert_all_close(actual: &Named, expected: &Named, tolerance: f64, what: &str) {
    assert!(!expected.is_empty() && actual.len() == expected.len(), "{what}");
    for (name, tensor) in expected {
        assert_close(find(actual, name), tensor, tolerance, &format!("{what}: {name}"));
    }
}

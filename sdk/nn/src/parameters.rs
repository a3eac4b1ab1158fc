//! The named tensors of a model.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use host_random::Seed;
use tch::{Device, Tensor};

use crate::{Error, Result};

/// How a new tensor is filled.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Init {
    /// One value everywhere.
    Constant(f64),
    /// Uniform between `-bound` and `bound`.
    Uniform {
        /// The largest magnitude.
        bound: f64,
    },
    /// Normal around zero.
    Normal {
        /// The standard deviation.
        std: f64,
    },
}

impl Init {
    /// Uniform with this standard deviation: far quicker to draw than a normal, for backbones.
    pub fn uniform_with_std(std: f64) -> Self {
        Self::Uniform { bound: std * 3_f64.sqrt() }
    }

    fn values(self, count: usize, seed: Seed) -> Vec<f32> {
        let mut draws = seed.draws();
        match self {
            Self::Constant(value) => vec![value as f32; count],
            Self::Uniform { bound } => {
                (0..count).map(|_| draws.uniform(-bound, bound) as f32).collect()
            }
            Self::Normal { std } => (0..count).map(|_| (draws.normal() * std) as f32).collect(),
        }
    }
}

#[derive(Debug)]
struct Entry {
    tensor: Tensor,
    learnable: bool,
}

/// Owns a model's parameters and buffers. Every list is sorted by name, and shares its tensors
/// with the model.
#[derive(Debug)]
pub struct Parameters {
    root: Scope,
}

impl Parameters {
    /// An empty store. Each tensor's first values depend on the seed and its name alone.
    pub fn new(device: Device, seed: Seed) -> Self {
        Self { root: Scope { entries: Arc::default(), prefix: String::new(), device, seed } }
    }

    /// The scope whose names have no prefix.
    pub fn root(&self) -> Scope {
        self.root.clone()
    }

    /// All parameters, frozen or not, and no buffers.
    pub fn learnable(&self) -> Vec<(String, Tensor)> {
        self.root.select(|entry| entry.learnable)
    }

    /// The parameters that are not frozen.
    pub fn trainable(&self) -> Vec<(String, Tensor)> {
        self.root.select(|entry| entry.tensor.requires_grad())
    }

    /// Parameters and buffers: all that a checkpoint needs of the model.
    pub fn tensors(&self) -> Vec<(String, Tensor)> {
        self.root.tensors()
    }

    /// The number of values in all parameters.
    pub fn count(&self) -> usize {
        self.learnable().iter().map(|(_, tensor)| tensor.numel()).sum()
    }

    /// Thaws the parameters whose names are chosen and freezes the others.
    ///
    /// Frozen layers run as in evaluation: a norm uses and keeps its running statistics, the
    /// dropout before a frozen layer is off, and so are DropBlock and mixup in a frozen body.
    pub fn train_only(&self, chosen: impl Fn(&str) -> bool) {
        for (name, tensor) in self.learnable() {
            let _ = tensor.set_requires_grad(chosen(&name));
        }
    }

    /// Overwrites every parameter and buffer with the tensor of its name, and ignores other names.
    /// On an error nothing has changed.
    pub fn assign(&self, tensors: &[(String, Tensor)]) -> Result<()> {
        assign(&self.tensors(), tensors)
    }
}

pub(crate) fn assign(targets: &[(String, Tensor)], sources: &[(String, Tensor)]) -> Result<()> {
    let sources: BTreeMap<_, _> = sources.iter().map(|(name, tensor)| (name, tensor)).collect();
    for (name, target) in targets {
        let source = sources.get(name).ok_or_else(|| Error::Missing(name.clone()))?;
        let (expected, found) = (target.size(), source.size());
        if expected != found {
            return Err(Error::Shape { name: name.clone(), expected, found });
        }
    }
    let _no_gradients = tch::no_grad_guard();
    for (name, target) in targets {
        target.shallow_clone().copy_(sources[name]);
    }
    Ok(())
}

/// A prefix in a [`Parameters`] store, under which a layer creates its tensors.
#[derive(Debug, Clone)]
pub struct Scope {
    entries: Arc<Mutex<BTreeMap<String, Entry>>>,
    prefix: String,
    device: Device,
    seed: Seed,
}

impl Scope {
    /// The scope one level down, for a name or an index.
    pub fn child(&self, name: impl std::fmt::Display) -> Self {
        Self { prefix: format!("{}{name}.", self.prefix), ..self.clone() }
    }

    /// The full name that a tensor created here would have.
    pub fn path(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// Where the tensors live.
    pub fn device(&self) -> Device {
        self.device
    }

    /// Creates a float32 parameter, channels-last if it has four axes. Panics on a name in use.
    pub fn weight(&self, name: &str, shape: &[usize], init: Init) -> Tensor {
        self.create(name, shape, init, true)
    }

    /// Creates a float32 tensor that is saved but never learned. Panics on a name in use.
    pub fn buffer(&self, name: &str, shape: &[usize], init: Init) -> Tensor {
        self.create(name, shape, init, false)
    }

    /// The parameters and buffers below this scope, named from here.
    pub(crate) fn tensors(&self) -> Vec<(String, Tensor)> {
        self.select(|_| true)
    }

    fn create(&self, name: &str, shape: &[usize], init: Init, learnable: bool) -> Tensor {
        let name = self.path(name);
        let values =
            Tensor::from_slice(&init.values(shape.iter().product(), self.seed.with(&name)));
        let values = values.to_device(self.device);
        let shape: Vec<i64> = shape.iter().map(|&size| size as i64).collect();
        let shaped = match shape[..] {
            [outputs, inputs, height, width] => {
                values.view([outputs, height, width, inputs]).permute([0, 3, 1, 2])
            }
            _ => values.view(&shape[..]),
        };
        let tensor = shaped.detach().set_requires_grad(learnable);
        let entry = Entry { tensor: tensor.shallow_clone(), learnable };
        let replaced = self.entries().insert(name.clone(), entry);
        assert!(replaced.is_none(), "two tensors are named `{name}`");
        tensor
    }

    fn select(&self, keep: impl Fn(&Entry) -> bool) -> Vec<(String, Tensor)> {
        let named = |(name, entry): (&String, &Entry)| {
            let name = name.strip_prefix(&self.prefix)?;
            keep(entry).then(|| (name.to_owned(), entry.tensor.shallow_clone()))
        };
        self.entries().iter().filter_map(named).collect()
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<String, Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! The whole state of a training, as named tensors. Every checkpoint and state digest comes from here.

use std::path::Path;

use host_abi::Digest;
use host_nn::tensor_file;
use host_optim::Named;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tch::{Device, Tensor};

use crate::{Failure, Result};

/// The network's tensors have their own names. All else is under `PART/`.
pub struct Checkpoint(Named);

impl Checkpoint {
    pub fn of(network: Named) -> Self {
        Self(network)
    }

    pub fn add(&mut self, part: &str, tensors: &[(String, Tensor)]) {
        self.0.extend(
            tensors.iter().map(|(name, tensor)| (format!("{part}/{name}"), tensor.shallow_clone())),
        );
    }

    /// Adds a value as the bytes of its JSON.
    pub fn note(&mut self, part: &str, value: &impl Serialize) -> Result<()> {
        self.add(part, &[("json".to_owned(), Tensor::from_slice(&serde_json::to_vec(value)?))]);
        Ok(())
    }

    /// All tensors, the network's among them.
    pub fn tensors(&self) -> &Named {
        &self.0
    }

    pub fn part(&self, part: &str) -> Named {
        let own = |(name, tensor): &(String, Tensor)| {
            Some((name.strip_prefix(part)?.strip_prefix('/')?.to_owned(), tensor.shallow_clone()))
        };
        self.0.iter().filter_map(own).collect()
    }

    pub fn without(&self, part: &str) -> Self {
        let others = self
            .0
            .iter()
            .filter(|(name, _)| name.split_once('/').is_none_or(|(own, _)| own != part));
        Self(others.map(|(name, tensor)| (name.clone(), tensor.shallow_clone())).collect())
    }

    pub fn noted<T: DeserializeOwned>(&self, part: &str) -> Result<T> {
        let (_, bytes) = self
            .part(part)
            .pop()
            .ok_or_else(|| Failure::task(format!("the checkpoint has no {part}")))?;
        Ok(serde_json::from_slice(&Vec::<u8>::try_from(bytes).map_err(Failure::task)?)?)
    }

    /// The digest of a sorted listing of each tensor's name, shape and values, kernels channels-last.
    pub fn digest(&self) -> Digest {
        let tensors: Named = self
            .0
            .iter()
            .map(|(name, tensor)| (name.clone(), tensor.detach().to_device(Device::Cpu)))
            .collect();
        let line = |bytes: &mut Vec<u8>, (name, tensor): (String, Tensor)| {
            let laid_out = if tensor.dim() == 4 {
                tensor.permute([0, 2, 3, 1])
            } else {
                tensor.shallow_clone()
            };
            let length = tensor.numel() * tensor.kind().elt_size_in_bytes();
            bytes.resize(length.max(bytes.len()), 0);
            laid_out.copy_data_u8(bytes, tensor.numel());
            format!("{name} {:?} {}\n", tensor.size(), Digest::of(&bytes[..length]))
        };
        let mut lines: Vec<String> = tensors.into_par_iter().map_init(Vec::new, line).collect();
        lines.sort_unstable();
        Digest::of(lines.concat())
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        tensor_file::write(path, &self.0).map_err(Failure::task)
    }

    pub fn read(path: &Path) -> Result<Self> {
        tensor_file::read(path).map(Self).map_err(Failure::task)
    }
}

//! What a task computes on, and what of that decides its bits.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Digest;

/// Where and how widely to compute.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Compute {
    /// The kind of device.
    pub device: Device,
    /// The processor's or the card's model.
    pub model: String,
    /// libtorch's threads. Their number changes results.
    pub threads: usize,
    /// Threads that decode and augment. Their number changes nothing.
    pub loader_threads: usize,
    /// Whether to try the [`FastPaths`]: by default, only on a card. They change nothing.
    #[serde(default)]
    pub fast_paths: Option<bool>,
}

impl Compute {
    /// [`Compute::fast_paths`], or its default.
    pub fn tries_fast_paths(&self) -> bool {
        self.fast_paths.unwrap_or(self.device != Device::Cpu)
    }
}

/// Each fast path that was tried, and whether it always gave the plain path's bits and so was used.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FastPaths(pub BTreeMap<String, bool>);

impl FastPaths {
    /// Notes one more try of a path.
    pub fn note(&mut self, path: &str, was_used: bool) {
        *self.0.entry(path.to_owned()).or_insert(true) &= was_used;
    }

    /// Notes all of another's tries.
    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(path, &was_used)| self.note(path, was_used));
    }

    /// Those that were tried and not used.
    pub fn refused(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, was_used)| !**was_used).map(|(path, _)| path.as_str())
    }

    /// Whether none was tried.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for FastPaths {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |(path, &used)| format!("{path}{}", if used { "" } else { " (refused)" });
        out.write_str(&self.0.iter().map(name).collect::<Vec<_>>().join(", "))
    }
}

/// A device that libtorch computes on.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Device {
    /// The processor.
    Cpu,
    /// An NVIDIA card.
    Cuda {
        /// Its place among the visible cards.
        index: usize,
        /// Its compute capability, major and minor.
        capability: (u32, u32),
    },
}

/// All that decides the last bit of a computation. Equal numerics give equal bits.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Numerics {
    /// The digest of libtorch's description of its own build.
    pub libtorch: Digest,
    /// The processor's or the card's model.
    pub device: String,
    /// Such as `AVX512` or `sm_90`.
    pub instruction_set: String,
    /// libtorch's threads.
    pub threads: usize,
    /// `float32`, `bfloat16` or `float16`.
    pub precision: String,
    /// Which form of the layer operations ran.
    pub kernels: String,
}

impl Numerics {
    /// Whether they are a card's, rather than a processor's.
    pub fn is_of_a_card(&self) -> bool {
        self.instruction_set.starts_with("sm_")
    }

    /// Each field that differs, as `threads: 2 against 8`, with this one's value first.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let fields = |it: &Self| {
            let texts =
                [&it.device, &it.instruction_set, &it.precision, &it.kernels].map(String::clone);
            [it.libtorch.short(), it.threads.to_string()].into_iter().chain(texts)
        };
        let names = ["libtorch", "threads", "device", "instruction_set", "precision", "kernels"];
        let pairs = names.into_iter().zip(fields(self).zip(fields(other)));
        let differing = pairs.filter(|(_, (own, other))| own != other);
        differing.map(|(name, (own, other))| format!("{name}: {own} against {other}")).collect()
    }
}

impl fmt::Display for Numerics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { libtorch, device, instruction_set, threads, precision, kernels } = self;
        let libtorch = libtorch.short();
        write!(
            out,
            "{device}, {instruction_set}, {threads} threads, {precision}, {kernels} kernels, libtorch {libtorch}"
        )
    }
}

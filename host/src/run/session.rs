//! A recipe's plugin, ready to be asked, on a chosen device.

use anyhow::{Context, Result, anyhow};
use fs_err as fs;
use host_abi::{Cache, Compute, Digest, Fault, Numerics, Request};
use serde::de::DeserializeOwned;

use crate::cli::Machine;
use crate::device::{self, Choice};
use crate::error::bad_input;
use crate::hashes::Hashes;
use crate::recipe::Recipe;
use crate::root::Root;
use crate::setup::libtorch::{Flavour, Libtorch};
use crate::setup::plugins;
use crate::worker::Workers;

pub struct Session<'a> {
    pub root: &'a Root,
    pub hashes: Hashes,
    pub recipe: Recipe,
    /// The digest of the plugin's library.
    pub plugin: Digest,
    pub from_sources: bool,
    pub compute: Compute,
    pub cache: Cache,
    pub jobs: usize,
    workers: Workers,
}

impl<'a> Session<'a> {
    pub fn open(
        root: &'a Root,
        recipe: Recipe,
        machine: &Machine,
        jobs: Option<usize>,
    ) -> Result<Self> {
        let card = match machine.device {
            Choice::Cpu => None,
            Choice::Auto => Some(device::on_card(machine, 0)),
            Choice::Cuda(index) => Some(Ok(device::on_card(machine, index).context(NO_CUDA)?)),
        };
        let has_card = matches!(card, Some(Ok(_)));
        let libtorch =
            Libtorch::find_or_fetch(if has_card { Flavour::Cuda } else { Flavour::Cpu })?;
        let library = plugins::for_recipe(&recipe, &libtorch)?;
        let hashes = root.store.open()?;
        // Workers open the store's copy, so the recorded plugin is the one that ran.
        let mut plugin = hashes.digest(&std::path::absolute(&library.path)?)?;
        if !root.store.holds(plugin, &hashes) {
            plugin = root.store.put(&fs::read(&library.path)?)?;
        }

        let compute = device::on_cpu(machine);
        let workers = Workers {
            libtorch: libtorch.library(Flavour::Cpu),
            plugin: root.store.object(plugin),
            threads: compute.threads,
            crowded: false,
        };
        let from_sources = library.from_sources;
        let bytes = |megabytes: u32| u64::from(megabytes) * 1_000_000;
        let cache = Cache {
            folder: root.store.cache(),
            plugin,
            memory: bytes(machine.memory_cache.unwrap_or(4_000)),
            disk: bytes(machine.disk_cache.unwrap_or(32_000)),
        };
        let mut session =
            Self { root, hashes, recipe, plugin, from_sources, compute, cache, jobs: 1, workers };
        match card.map(|card| session.move_to(card?, &libtorch)) {
            None => {}
            Some(Ok(())) => tracing::info!("computing on {}", session.compute.model),
            Some(Err(why)) if machine.device != Choice::Auto => return Err(why.context(NO_CUDA)),
            Some(Err(why)) if has_card => tracing::warn!("computing on the CPU: {why:#}"),
            Some(Err(why)) => tracing::info!("computing on the CPU: {why:#}"),
        }
        session.jobs = jobs.unwrap_or_else(|| device::default_jobs(&session.compute));
        let threads = session.jobs.saturating_mul(session.compute.threads);
        session.workers.crowded = threads > device::cores();
        Ok(session)
    }

    /// Takes the card only once a real kernel has run on it.
    fn move_to(&mut self, card: Compute, libtorch: &Libtorch) -> Result<()> {
        let workers = Workers {
            libtorch: libtorch.library(Flavour::Cuda),
            threads: card.threads,
            ..self.workers.clone()
        };
        let probe = workers.ask("probe", Request::Probe(card.clone()));
        let numerics = probe.and_then(|answer| Ok(serde_json::from_value::<Numerics>(answer?)?));
        numerics.with_context(|| format!("no kernel runs on {}", card.model))?;
        (self.workers, self.compute) = (workers, card);
        Ok(())
    }

    /// Has a worker serve a request. `label` names it in logs and errors.
    pub fn ask<T: DeserializeOwned>(&self, label: &str, request: Request) -> Result<T> {
        let failed = || format!("the plugin {} failed in `{label}`", self.recipe.plugin);
        match self.workers.ask(label, request).with_context(failed)? {
            Ok(answer) => serde_json::from_value(answer).with_context(failed),
            Err(failure) => Err(match &failure.fault {
                Fault::Recipe(path) => self.recipe.blame(path, &failure.message),
                Fault::Input => bad_input!("{failure}"),
                Fault::Task => anyhow!(failure).context(failed()),
            }),
        }
    }
}

const NO_CUDA: &str = "cannot compute on CUDA (--device cpu runs without it)";

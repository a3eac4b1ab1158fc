//! A recipe's plugin, ready to be asked, on a chosen device.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use fs_err as fs;
use host_abi::{Cache, Compute, Digest, Fault, Numerics, Request, Task, TaskRequest};
use serde::de::DeserializeOwned;

use super::Workplace;
use super::local::{self, Local};
use super::slurm::{self, Cluster, Resources};
use super::workplace::Performed;
use crate::device::{self, Machine};
use crate::error::bad_input;
use crate::files::Lock;
use crate::hashes::Hashes;
use crate::recipe::Recipe;
use crate::root::Root;
use crate::setup::library::{Library, Provenance};
use crate::setup::libtorch::{Flavour, Libtorch};
use crate::setup::plugins;
use crate::worker::{Answered, Workers};

pub struct Session<'a> {
    pub root: &'a Root,
    pub hashes: Hashes,
    pub recipe: Recipe,
    /// The digest of the plugin's library.
    pub plugin: Digest,
    pub provenance: Option<Provenance>,
    pub compute: Compute,
    pub cache: Cache,
    pub jobs: usize,
    pub checkpoint_seconds: Option<f64>,
    local: Local,
    /// Where the tasks go, if not to this machine.
    cluster: Option<Cluster>,
    _at_work: Lock,
}

impl<'a> Session<'a> {
    pub fn open(
        root: &'a Root,
        recipe: Recipe,
        machine: &Machine,
        jobs: Option<usize>,
    ) -> Result<Self> {
        Self::with_plugin(root, recipe, machine, jobs, plugins::for_recipe)
    }

    /// Plans here, on the CPU, and leaves the tasks to Slurm.
    pub fn on_cluster(
        root: &'a Root,
        recipe: Recipe,
        resources: Resources,
        jobs: Option<usize>,
    ) -> Result<Self> {
        let for_cards = resources.libtorch_for_cards()?;
        let mut session = Self::open(root, recipe, &resources.machine, Some(1))?;
        let workers = session.local.on_cpu.clone();
        session.cluster = Some(Cluster::open(&root.store, resources, workers, for_cards)?);
        session.jobs = jobs.unwrap_or(slurm::DEFAULT_JOBS);
        Ok(session)
    }

    pub fn with_plugin(
        root: &'a Root,
        recipe: Recipe,
        machine: &Machine,
        jobs: Option<usize>,
        find: impl FnOnce(&Recipe, &Libtorch) -> Result<Library>,
    ) -> Result<Self> {
        let cards = local::find_cards(machine.device, jobs)?;
        let libtorch = Libtorch::find_or_fetch(Flavour::Cpu)?;
        let library = find(&recipe, &libtorch)?;
        let (at_work, hashes) = root.store.open()?;
        // Workers open the store's copy, so the recorded plugin is the one that ran.
        let mut plugin = hashes.digest(&std::path::absolute(&library.path)?)?;
        if !root.store.holds(plugin, &hashes) {
            plugin = root.store.put(&fs::read(&library.path)?)?;
        }

        let workers = Workers::on_cpu(libtorch.library(Flavour::Cpu), root.store.object(plugin), 1);
        let local = Local::open(workers, cards, machine, jobs)?;
        let bytes = |megabytes: u32| u64::from(megabytes) * 1_000_000;
        let cache = Cache {
            folder: root.store.cache(),
            plugin,
            memory: bytes(machine.memory_cache.unwrap_or(4_000)),
            disk: bytes(machine.disk_cache.unwrap_or(32_000)),
        };
        Ok(Self {
            root,
            hashes,
            recipe,
            plugin,
            provenance: library.provenance,
            compute: local.compute.clone(),
            cache,
            jobs: local.jobs,
            checkpoint_seconds: None,
            local,
            cluster: None,
            _at_work: at_work,
        })
    }

    /// Uses no wider vector instructions than a recorded run did.
    pub fn limit_to(&mut self, instruction_set: Option<String>) {
        self.local.on_cpu.setting.instruction_set = instruction_set;
    }

    /// The kind of card that tasks are to compute on, for their keys. The driver is left out, as the
    /// processor is, so that an update costs no finished work.
    pub fn card(&self) -> Option<String> {
        self.cluster.as_ref().map_or_else(|| self.local.card(), Cluster::card)
    }

    /// For the record. Each task's numerics name what it computed on.
    pub fn machine(&self) -> String {
        let role = if self.cluster.is_some() { "Slurm jobs, submitted from " } else { "" };
        format!("{role}{}, {} cores, {OS} on {ARCH}", device::processor(), device::cores())
    }

    pub fn request(
        &self,
        task: &Task,
        inputs: BTreeMap<String, PathBuf>,
        folders: BTreeMap<String, PathBuf>,
        workplace: &Workplace,
    ) -> TaskRequest {
        TaskRequest {
            name: task.name.clone(),
            settings: task.settings.clone(),
            inputs,
            folders,
            output: workplace.output(),
            state: task.trains.then(|| workplace.state()),
            checkpoint_seconds: self.checkpoint_seconds,
            events: None,
            cache: self.cache.clone(),
            compute: self.compute.clone(),
        }
    }

    /// Has a worker serve a request. `label` names it in logs and errors.
    pub fn ask<T: DeserializeOwned>(&self, label: &str, request: Request) -> Result<T> {
        let answer = self.explain(label, self.local.ask(label, request))?;
        serde_json::from_value(answer).with_context(|| self.failed_in(label))
    }

    /// Runs a real kernel on the device.
    pub fn probe(&self) -> Result<Numerics> {
        self.ask("probe", Request::Probe(self.compute.clone()))
    }

    /// On this machine's CPU, where it waits for no card and no job.
    pub fn rehearse(&self, request: TaskRequest) -> Result<()> {
        let compute = Compute { threads: self.compute.threads, ..device::on_cpu(&Machine::cpu()) };
        let label = request.name.clone();
        let answer =
            self.local.on_cpu.ask(&label, Request::Task(TaskRequest { compute, ..request }));
        self.explain(&label, answer).map(drop)
    }

    /// Runs a task, here or on the cluster.
    pub fn perform(
        &self,
        task: &Task,
        key: Digest,
        request: TaskRequest,
        workplace: &Workplace,
    ) -> Result<Performed> {
        let work = if let Some(cluster) = &self.cluster {
            Ok(cluster.perform(task, key, request, workplace)?)
        } else {
            slurm::require_no_job(&self.root.store, key)?;
            self.local.perform(task, request, workplace)
        };
        self.explain(&task.name, work)
    }

    /// Starts no task that is still waiting for its turn.
    pub fn give_up(&self) {
        self.cluster.iter().for_each(Cluster::give_up);
    }

    fn failed_in(&self, label: &str) -> String {
        format!("the plugin {} failed in `{label}`", self.recipe.plugin)
    }

    fn explain<T>(&self, label: &str, answer: Answered<T>) -> Result<T> {
        let failed = || self.failed_in(label);
        match answer.with_context(failed)? {
            Ok(answer) => Ok(answer),
            Err(failure) => Err(match &failure.fault {
                Fault::Recipe(path) => self.recipe.blame_at(path, &failure.message),
                Fault::Input => bad_input!("{failure}"),
                Fault::Task => anyhow!(failure).context(failed()),
                Fault::Stopped => anyhow!(
                    "{label} was stopped and {failure}; the same command goes on from there"
                ),
            }),
        }
    }
}

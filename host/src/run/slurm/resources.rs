//! What each job asks of Slurm.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::tools;
use crate::device::{self, Choice, MOST_DEFAULT_THREADS, MOST_THREADS, Machine};
use crate::error::bad_input;
use crate::setup::libtorch::{Flavour, Libtorch};
use crate::setup::variable;

/// With these, a job would be another than the one that is followed, or somewhere else.
const RESERVED: [&str; 12] = [
    "array",
    "chdir",
    "clusters",
    "cpus-per-task",
    "error",
    "job-name",
    "nodes",
    "ntasks",
    "output",
    "test-only",
    "wait",
    "wrap",
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Executor {
    /// This machine
    #[default]
    Local,
    /// One Slurm job for each task, over a shared folder
    Slurm,
}

#[derive(Debug, Clone, Default, PartialEq, Args)]
#[command(next_help_heading = "On a cluster")]
pub struct Options {
    /// Where the tasks run
    #[arg(long, default_value = "local")]
    pub executor: Executor,
    /// The jobs' partition [default: the cluster's]
    #[arg(long = "slurm-partition", value_name = "NAME")]
    partition: Option<String>,
    /// The partition of the tasks that run no network [default: the same]
    #[arg(long = "slurm-cpu-partition", value_name = "NAME")]
    cpu_partition: Option<String>,
    /// The type of a job's one GPU, such as a100 [default: any]
    #[arg(long = "slurm-gpu", value_name = "TYPE")]
    gpu: Option<String>,
    /// A job's CPUs [default: --threads, else this machine's cores, up to 8]
    #[arg(long = "slurm-cpus", value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    cpus: Option<u16>,
    /// A job's memory, such as 32G [default: the cluster's]
    #[arg(long = "slurm-memory", value_name = "SIZE")]
    memory: Option<String>,
    /// A job's time limit, such as 4:00:00; a training goes on in a new job [default: the cluster's]
    #[arg(long = "slurm-time", value_name = "TIME")]
    time: Option<String>,
    /// A further option of sbatch, such as account=lab (repeatable)
    #[arg(long = "slurm-option", value_name = "NAME=VALUE", allow_hyphen_values = true, value_parser = further)]
    further: Vec<String>,
}

fn further(text: &str) -> Result<String, String> {
    let option = text.strip_prefix("--").unwrap_or(text);
    let name = option.split('=').next().unwrap_or_default();
    if name.len() < 2 || name.starts_with('-') || name.contains(char::is_whitespace) {
        Err("expected a long option of sbatch, such as account=lab".to_owned())
    } else if RESERVED.contains(&name) {
        Err(format!("host itself decides sbatch's --{name}"))
    } else {
        Ok(format!("--{option}"))
    }
}

pub struct Resources {
    options: Options,
    cpus: u16,
    /// Slurm's name for the one card of each task that computes, such as `gpu:a100`.
    pub card: Option<String>,
    /// The jobs' threads, with the CPU for what is left to do here.
    pub machine: Machine,
}

impl Resources {
    /// Nothing where the tasks run on this machine.
    pub fn of(options: &Options, machine: &Machine) -> Result<Option<Self>> {
        if options.executor == Executor::Local {
            return if *options == Options::default() {
                Ok(None)
            } else {
                Err(bad_input!("the --slurm options need --executor slurm"))
            };
        }
        let card = card(options, machine.device)?;
        let usual = device::cores().min(MOST_DEFAULT_THREADS) as u16;
        // On a card the loaders take the CPUs, and `--threads` says nothing of their number.
        let needed = if card.is_some() { machine.loader_threads } else { machine.threads };
        let cpus = options.cpus.or(needed).unwrap_or(usual);
        let (threads, loaders) = match card {
            Some(_) => (1, Some(cpus.min(MOST_THREADS))),
            None => (cpus.min(MOST_DEFAULT_THREADS as u16), None),
        };
        let machine = Machine {
            device: Choice::Cpu,
            threads: machine.threads.or(Some(threads)),
            loader_threads: machine.loader_threads.or(loaders),
            ..machine.clone()
        };
        Ok(Some(Self { options: options.clone(), cpus, card, machine }))
    }

    /// Fetched here, since nodes seldom reach the network.
    pub fn libtorch_for_cards(&self) -> Result<Option<PathBuf>> {
        let libtorch = self.card.as_ref().map(|_| Libtorch::find_or_fetch(Flavour::Cuda));
        Ok(libtorch.transpose()?.map(|libtorch| libtorch.library(Flavour::Cuda)))
    }

    /// The options of `sbatch` for a task that `computes` with libtorch, or does not.
    pub fn arguments(&self, computes: bool) -> Vec<String> {
        let Options { partition, cpu_partition, memory, time, further, .. } = &self.options;
        let partition = cpu_partition.as_ref().filter(|_| !computes).or(partition.as_ref());
        let card = self.card.as_ref().filter(|_| computes).map(|card| format!("{card}:1"));
        let named = [
            ("cpus-per-task", Some(self.cpus.to_string())),
            ("partition", partition.cloned()),
            ("gres", card),
            ("mem", memory.clone()),
            ("time", time.clone()),
        ];
        let given = named.into_iter().filter_map(|(name, it)| Some(format!("--{name}={}", it?)));
        given.chain(further.iter().cloned()).collect()
    }
}

/// What this machine has says nothing of the nodes, so `auto` looks at their partition.
fn card(options: &Options, choice: Choice) -> Result<Option<String>> {
    let card = options.gpu.as_ref().map_or("gpu".to_owned(), |kind| format!("gpu:{kind}"));
    match (choice, options.gpu.is_some()) {
        (Choice::Cuda(Some(_)), _) => {
            Err(bad_input!("Slurm picks each job's card, so give --device cuda without a number"))
        }
        (Choice::Cpu, true) => {
            Err(bad_input!("--slurm-gpu and --device cpu contradict each other"))
        }
        (Choice::Cpu, false) => Ok(None),
        (Choice::Cuda(None), _) | (Choice::Auto, true) => Ok(Some(card)),
        (Choice::Auto, false) => {
            let partition = options.partition.clone().or_else(|| variable("SBATCH_PARTITION"));
            let has_cards = tools::has_cards(partition.as_deref())?;
            let name = partition
                .map_or("the default partition".to_owned(), |name| format!("the partition {name}"));
            if has_cards {
                tracing::info!("computing on CUDA: {name} has GPUs");
            } else {
                tracing::info!("computing on the CPU: {name} has no GPU");
            }
            Ok(has_cards.then_some(card))
        }
    }
}

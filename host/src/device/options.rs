//! The options that say what to compute on, which every command that runs a plugin takes.

use std::fmt::{self, Display};
use std::str::FromStr;

use clap::builder::BoolishValueParser;
use clap::{Arg, Args};
use host_abi::Numerics;

pub const MOST_THREADS: u16 = 1024;

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "The machine (only the first two change a result)")]
pub struct Machine {
    /// auto, cpu, cuda (every visible card) or cuda:N
    #[arg(long, default_value = "auto")]
    pub device: Choice,
    /// Compute threads of each task; changes the last bits [default: the cores, up to 8]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    pub threads: Option<u16>,
    /// Threads of each task that decode and augment [default: by the cores that it has]
    #[arg(long, value_name = "N", value_parser = thread_count())]
    pub loader_threads: Option<u16>,
    /// CUDA graphs and other ways to keep a card busy [default: on with a card]
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new())]
    #[arg(hide_possible_values = true)]
    pub fast_paths: Option<bool>,
    /// Room for the prepared images that each task keeps in memory [default: 4000]
    #[arg(long, value_name = "MB")]
    pub memory_cache: Option<u32>,
    /// Room for the prepared images that are kept on disk [default: 32000]
    #[arg(long, value_name = "MB")]
    pub disk_cache: Option<u32>,
}

impl Machine {
    pub fn cpu() -> Self {
        Self { device: Choice::Cpu, ..Self::default() }
    }

    /// Words `--threads` for a command that goes by [`like`](Self::like).
    pub fn recorded_threads(threads: Arg) -> Arg {
        threads.help("Compute threads of each task; changes the last bits [default: the run's]")
    }

    /// With the recorded threads, unless others are asked for.
    pub fn like(&self, recorded: Option<&Numerics>) -> Self {
        let threads = recorded.map(|it| it.threads.clamp(1, MOST_THREADS.into()) as u16);
        Self { threads: self.threads.or(threads), ..self.clone() }
    }

    /// The arguments that ask another `host` for the same.
    pub fn arguments(&self) -> Vec<String> {
        fn given(name: &str, value: Option<impl Display>) -> Option<String> {
            value.map(|value| format!("--{name}={value}"))
        }
        let Self { device, threads, loader_threads, fast_paths, memory_cache, disk_cache } = *self;
        let all = [
            given("device", Some(device)),
            given("threads", threads),
            given("loader-threads", loader_threads),
            given("fast-paths", fast_paths),
            given("memory-cache", memory_cache),
            given("disk-cache", disk_cache),
        ];
        all.into_iter().flatten().collect()
    }
}

fn thread_count() -> clap::builder::RangedI64ValueParser<u16> {
    clap::value_parser!(u16).range(1..=MOST_THREADS.into())
}

/// The value of `--device`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Choice {
    #[default]
    Auto,
    Cpu,
    /// One of the visible cards, or all of them.
    Cuda(Option<usize>),
}

impl FromStr for Choice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(None)),
            other => (other.strip_prefix("cuda:"))
                .and_then(|index| index.parse().ok())
                .map(|index| Self::Cuda(Some(index)))
                .ok_or("expected auto, cpu, cuda or cuda:N"),
        }
    }
}

impl Display for Choice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => write!(out, "auto"),
            Self::Cpu => write!(out, "cpu"),
            Self::Cuda(None) => write!(out, "cuda"),
            Self::Cuda(Some(index)) => write!(out, "cuda:{index}"),
        }
    }
}

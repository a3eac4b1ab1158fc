//! The options of `host audit`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use host_abi::Digest;

use super::Level;
use crate::device::Machine;
use crate::run::NamedPath;

const REPLAY_SECONDS: u32 = 300;

#[derive(Debug, Args)]
#[group(skip)]
#[command(group = ArgGroup::new("runs").required(true))]
#[command(mut_arg("threads", Machine::recorded_threads))]
pub struct Options {
    /// The start of a run's id, or `latest`
    #[arg(group = "runs")]
    pub run: Option<String>,
    /// Audit every run
    #[arg(long, group = "runs")]
    pub all: bool,
    /// How far to go; each level includes those before it
    #[arg(long, default_value = "scores")]
    pub level: Level,
    #[command(flatten)]
    pub evidence: Evidence,
    /// Require that the history still holds what `host head` once printed
    #[arg(long, value_name = "DIGEST", value_delimiter = ',')]
    pub head: Vec<Digest>,
    /// Run a plugin compiled from the recorded source, in place of the stored one
    #[arg(long)]
    pub rebuild: bool,
    /// Seconds after which `replay` starts no further stretch
    #[arg(long, value_name = "SECONDS", default_value_t = REPLAY_SECONDS)]
    pub budget: u32,
    #[command(flatten)]
    pub machine: Machine,
}

impl Options {
    /// Only so far, and all else by default.
    pub fn up_to(level: Level, evidence: Evidence) -> Self {
        Self {
            run: None,
            all: false,
            level,
            evidence,
            head: Vec::new(),
            rebuild: false,
            budget: REPLAY_SECONDS,
            machine: Machine::default(),
        }
    }
}

/// Where an audit finds a run's data, and whom it trusts.
#[derive(Debug, Clone, Args)]
pub struct Evidence {
    /// The competition's folder [default: where the run found it]
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// The folder of an external data set (repeatable) [default: where the run found it]
    #[arg(long = "input", value_name = "NAME=PATH")]
    pub inputs: Vec<NamedPath>,
    /// Require a signature by a key in this file, which has OpenSSH's format
    #[arg(long, value_name = "FILE")]
    pub allowed_signers: Option<PathBuf>,
    /// Run the run's own code, though it came from someone else
    #[arg(long)]
    pub trust_plugin: bool,
}

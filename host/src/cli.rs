//! The command line: which command runs. Each one's options lie beside the code that they steer.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::root::Root;
use crate::terminal::Answer;
use crate::{audit, commands, report, run, worker};

/// Runs prize-winning image-competition solutions, and records them so that anyone can check.
#[derive(Debug, Parser)]
#[command(version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The folder of registry.toml and the store [default: the nearest one upward, else here]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Everywhere")]
    pub root: Option<PathBuf>,
    /// Print one JSON document instead of text
    #[arg(long, global = true, help_heading = "Everywhere")]
    pub json: bool,
    /// Log more
    #[arg(long, short, global = true, help_heading = "Everywhere")]
    pub verbose: bool,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List the built-in solutions
    List,
    /// Run a solution, from data to submission, and record it
    Run(Box<run::Options>),
    /// Predict new images with a finished run, and record that
    Predict(Box<commands::predict::Options>),
    /// List the recorded runs
    Runs,
    /// Show a run's scores, numerics and artifacts
    Show {
        /// The start of a run's id, or `latest`
        run: String,
    },
    /// Check that a run is what its record says
    Audit(Box<audit::Options>),
    /// Show how two runs differ, and where they first part
    Diff {
        /// The start of a run's id, or `latest`
        #[arg(value_name = "RUN")]
        first: String,
        /// The run to compare it with
        #[arg(value_name = "RUN")]
        second: String,
    },
    /// Write one self-contained HTML page about a run, or several side by side
    Report(report::Options),
    /// Score a run's submission against the test set's labels
    Score {
        /// The start of a run's id, or `latest`
        run: String,
        /// A sheet laid out like the training labels, or like a submission of classes
        #[arg(long, value_name = "FILE")]
        labels: PathBuf,
    },
    /// Sign a run with an SSH key
    Sign {
        /// The start of a run's id, or `latest`
        run: String,
        /// A private key, or a public one that ssh-agent has the private half of
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
    },
    /// Print the digest that stands for the registry's whole history, for `audit --head`
    Head,
    /// Write a run, with its artifacts and its plugin, to one archive
    Export(commands::bundle::Export),
    /// Verify an archive of `host export`, and record its run here
    Import {
        /// The archive
        file: PathBuf,
    },
    /// Remove caches, and the stored files that no run needs
    Gc {
        /// Also remove the finished tasks and checkpoints of runs that were never completed
        #[arg(long)]
        unfinished: bool,
        /// Only say how much would be removed
        #[arg(long)]
        dry_run: bool,
    },
    /// Time one member at its real size, and estimate the whole recipe's time here
    Bench(commands::bench::Options),
    /// Blend out-of-fold prediction files, and show whether the gain is more than noise
    Blend(commands::blend::Options),
    /// Write, build and check a plugin of your own
    #[command(subcommand)]
    Plugin(commands::plugin::Command),
    /// Print the JSON Schema of recipes, for an editor
    Schema {
        /// A name or a recipe's path, for its plugin's keys [default: all built-in plugins]
        solution: Option<String>,
        /// Print a reference page in Markdown instead
        #[arg(long)]
        page: bool,
    },
    /// Report what this machine has and lacks
    Doctor,
    /// Check a device: equal bits, resuming, replay, agreement with the CPU, and speed
    Selftest(commands::selftest::Options),
    /// Fetch libtorch and LightGBM and build the plugins now, rather than on first use
    Setup {
        /// Also make a package here that runs with no Rust: `host`, its plugins and the recipes
        #[arg(long, value_name = "DIR")]
        copy_to: Option<PathBuf>,
    },
    /// Run cargo with libtorch in reach, to build or test the SDK and plugins
    Cargo {
        /// Cargo's own arguments
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Serve one request from the host that started this process
    #[command(hide = true)]
    Worker,
    /// Run the task that this Slurm job was submitted for
    #[command(hide = true)]
    Job,
}

impl Command {
    /// `root` is the value of `--root`.
    pub fn execute(self, root: Option<&Path>) -> Result<Answer> {
        let root = || Root::find(root);
        let silence = |()| Answer::new(String::new(), ().into());
        match self {
            Self::List => commands::list::list(),
            Self::Run(options) => commands::run::run(&root()?, &options),
            Self::Predict(options) => commands::predict::predict(&root()?, &options),
            Self::Runs => commands::runs::runs(&root()?),
            Self::Show { run } => commands::show::show(&root()?, &run),
            Self::Audit(options) => commands::audit::audit(&root()?, &options),
            Self::Diff { first, second } => commands::diff::diff(&root()?, [&first, &second]),
            Self::Report(options) => commands::report::report(&root()?, &options),
            Self::Score { run, labels } => commands::score::score(&root()?, &run, &labels),
            Self::Sign { run, key } => commands::sign::sign(&root()?, &run, &key),
            Self::Head => commands::sign::head(&root()?),
            Self::Export(options) => commands::bundle::export(&root()?, &options),
            Self::Import { file } => commands::bundle::import(&root()?, &file),
            Self::Gc { unfinished, dry_run } => commands::gc::gc(&root()?, unfinished, dry_run),
            Self::Bench(options) => commands::bench::bench(&options),
            Self::Blend(options) => commands::blend::blend(&options),
            Self::Plugin(command) => commands::plugin::plugin(&command),
            Self::Schema { solution, page } => commands::schema::schema(solution.as_deref(), page),
            Self::Doctor => commands::doctor::doctor(&root()?),
            Self::Selftest(options) => commands::selftest::selftest(options),
            Self::Setup { copy_to } => commands::setup::setup(copy_to.as_deref()),
            Self::Cargo { arguments } => commands::cargo::cargo(&arguments),
            Self::Worker => worker::serve().map(silence),
            Self::Job => run::slurm::serve().map(silence),
        }
    }
}

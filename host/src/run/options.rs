//! The options of `host run`, and their way into an entry and back out of it.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Result;
use clap::Args;
use host_abi::DATA;

use super::slurm;
use crate::device::Machine;
use crate::error::bad_input;
use crate::recipe::{Change, Recipe};
use crate::registry::Entry;

/// The profile that `--demo` implies.
const DEMO: &str = "demo";
/// How each of an entry's `changes` starts.
const SET: &str = "--set ";
const SEED: &str = "--seed ";

#[derive(Debug, Clone, Default, Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    pub solution: Solution,
    /// The folder of an external data set (repeatable); --dry-run lists them
    #[arg(long = "input", value_name = "NAME=PATH")]
    pub inputs: Vec<NamedPath>,
    /// Run without an external data set, and record that (repeatable)
    #[arg(long, value_name = "NAME")]
    pub without: Vec<String>,
    /// Take over this run's unchanged networks and predictions, though the plugin has changed
    #[arg(long, value_name = "RUN")]
    pub reuse: Option<String>,
    /// Replace the recipe's seed
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Train only this member (repeatable)
    #[arg(long = "member", value_name = "NAME")]
    pub members: Vec<String>,
    /// Train only this fold, counted from 0 (repeatable)
    #[arg(long = "fold", value_name = "N")]
    pub folds: Vec<u32>,
    /// Check the recipe and show the plan; it needs no data and trains nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Tasks at once [default: as many as the cores or cards allow; on Slurm, 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub jobs: Option<u32>,
    /// The pause between checkpoints [default: 60, or more where saving costs over 1%]
    #[arg(long, value_name = "SECONDS")]
    pub checkpoint_seconds: Option<u32>,
    #[command(flatten)]
    pub machine: Machine,
    #[command(flatten)]
    pub cluster: slurm::Options,
}

impl Options {
    /// Those that made a run, without its folders and its machine.
    pub fn of(entry: &Entry) -> Self {
        let values = |option| entry.changes.iter().filter_map(move |it| it.strip_prefix(option));
        Self {
            solution: Solution {
                name: entry.solution.clone(),
                data: None,
                demo: entry.generated,
                profile: entry.profile.clone(),
                changes: values(SET).map(str::to_owned).collect(),
            },
            seed: values(SEED).find_map(|seed| seed.parse().ok()),
            without: entry.without.iter().cloned().collect(),
            members: entry.members.clone(),
            folds: entry.folds.clone(),
            ..Self::default()
        }
    }

    /// What `--set` and `--seed` ask for.
    pub fn changes(&self) -> Vec<Change> {
        let seed =
            |seed| Change { option: format!("{SEED}{seed}"), assignment: format!("seed={seed}") };
        self.solution.changes().chain(self.seed.map(seed)).collect()
    }

    /// With its profile and the changes.
    pub fn recipe(&self) -> Result<Recipe> {
        let Solution { name, profile, demo, .. } = &self.solution;
        let implied = (*demo && profile.is_none()).then_some(DEMO);
        let recipe = Recipe::load(name, profile.as_deref().or(implied), &self.changes());
        if implied.is_some()
            && recipe.is_err()
            && !Recipe::load(name, None, &[])?.profiles.iter().any(|it| it == DEMO)
        {
            return Err(bad_input!(
                "--demo takes [profiles.demo], and {name} has none; add one, or give --profile"
            ));
        }
        recipe
    }
}

/// A recipe and the data for it.
#[derive(Debug, Clone, Default, Args)]
pub struct Solution {
    /// A name from `host list`, or the path of a recipe
    #[arg(value_name = "SOLUTION")]
    pub name: String,
    /// The competition's folder, as Kaggle ships it
    #[arg(long, value_name = "DIR", conflicts_with = "demo")]
    pub data: Option<PathBuf>,
    /// Use generated data, and by default the `demo` profile
    #[arg(long)]
    pub demo: bool,
    /// A variant of the recipe, such as `quick` [default: the recipe as it is written]
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// Change a value of the recipe, such as `batch=16` or `folds.count=3` (repeatable)
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub changes: Vec<String>,
}

impl Solution {
    /// With its changes, and with no profile that is not named.
    pub fn recipe(&self) -> Result<Recipe> {
        Recipe::load(&self.name, self.profile.as_deref(), &self.changes().collect::<Vec<_>>())
    }

    fn changes(&self) -> impl Iterator<Item = Change> {
        let set =
            |text: &String| Change { option: format!("{SET}{text}"), assignment: text.clone() };
        self.changes.iter().map(set)
    }
}

/// The value of `--input`.
#[derive(Debug, Clone)]
pub struct NamedPath {
    pub name: String,
    pub path: PathBuf,
}

impl FromStr for NamedPath {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('=') {
            Some((DATA, _)) => Err("the competition's own folder is given with --data"),
            Some((name, path)) => Ok(Self { name: name.to_owned(), path: path.into() }),
            None => Err("expected NAME=PATH"),
        }
    }
}

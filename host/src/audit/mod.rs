//! Audits: is a run what its record says? Nothing here needs libtorch or runs a plugin.

mod files;
mod scores;

use std::collections::BTreeMap;
use std::path::PathBuf;

use host_abi::{DATA, Digest};
use serde::Serialize;

pub use self::files::Rehasher;
use crate::error::Exit;
use crate::registry::{Registry, Run};
use crate::store::Store;

/// The most findings that one check lists.
const LISTED: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// The registry, the artifacts and the data have their recorded digests
    Files,
    /// The scores follow from the stored predictions and the data's labels
    Scores,
}

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Match,
    Unchecked,
    Mismatch,
}

#[derive(Debug, Clone, Serialize)]
pub struct Check {
    /// Absent for a check of the whole registry.
    pub run: Option<Digest>,
    pub level: Level,
    pub verdict: Verdict,
    pub detail: String,
}

/// A verdict and its reason.
type Finding = (Verdict, String);

/// The exit code for a set of checks.
pub fn exit(checks: &[Check]) -> Exit {
    match checks.iter().map(|check| check.verdict).max() {
        Some(Verdict::Match) => Exit::Done,
        Some(Verdict::Mismatch) => Exit::Mismatch,
        Some(Verdict::Unchecked) | None => Exit::Unproven,
    }
}

pub fn check_registry(registry: &Registry) -> Check {
    let (verdict, detail) = match (registry.runs.len(), &registry.damage[..]) {
        (0, []) => (Verdict::Unchecked, "no run is recorded here".to_owned()),
        (count, []) => (Verdict::Match, format!("the registry's {count} ids and their parents")),
        (_, damage) => (Verdict::Mismatch, listing(damage)),
    };
    Check { run: None, level: Level::Files, verdict, detail }
}

/// `given` has the folders that the auditor keeps elsewhere than where the run found them.
pub fn check_run(
    run: &Run,
    level: Level,
    given: &BTreeMap<String, PathBuf>,
    store: &Store,
    rehasher: &mut Rehasher,
) -> Vec<Check> {
    let place = |name: &str, manifest: Digest| {
        let folder = given.get(name).cloned().or_else(|| store.location(manifest));
        folder.filter(|folder| folder.is_dir())
    };
    let mut hashed = files::check(run, store, rehasher);
    let inputs = run.entry.inputs.iter().map(|(name, manifest)| (name.as_str(), *manifest));
    for (name, manifest) in [(DATA, run.entry.data)].into_iter().chain(inputs) {
        let folder = place(name, manifest);
        hashed.extend(files::check_folder(name, manifest, folder.as_deref(), store, rehasher));
    }
    let mut findings = vec![(Level::Files, hashed)];
    if level >= Level::Scores {
        let data = place(DATA, run.entry.data);
        findings.push((Level::Scores, scores::check(&run.entry, data.as_deref(), store)));
    }
    let checks = |(level, findings): (Level, Vec<Finding>)| {
        let check = move |(verdict, detail)| Check { run: Some(run.id), level, verdict, detail };
        findings.into_iter().map(check)
    };
    findings.into_iter().flat_map(checks).collect()
}

fn listing(items: &[String]) -> String {
    let listed = items[..items.len().min(LISTED)].join("; ");
    match items.len().saturating_sub(LISTED) {
        0 => listed,
        more => format!("{listed}; and {more} more"),
    }
}

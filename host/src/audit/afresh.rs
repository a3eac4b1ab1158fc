//! `retrain` for a run of which only the entry is here: the whole run again, in a scratch root.
//!
//! The entry has digests of the recipe, the data, the numerics and the result, and that is enough.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use host_abi::{DATA, Numerics};

use super::files::absent_folder;
use super::{Finding, Level, Options, Verdict};
use crate::device::{Choice, MOST_THREADS, Machine};
use crate::folder::Folder;
use crate::recipe::Recipe;
use crate::registry::{Entry, Run};
use crate::root::Root;
use crate::run::{self, NamedPath, Planned, Session};
use crate::scratch::Scratch;
use crate::setup::plugins;
use crate::sources;
use crate::store::Store;

/// How far the score may be off under other numerics, whose trainings part for good. A demo scores
/// few rows, and other thread counts alone move ours by up to 0.02.
fn score_tolerance(entry: &Entry) -> f64 {
    if entry.generated { 0.05 } else { 0.01 }
}

/// `folders` are those at hand.
pub fn check(run: &Run, folders: &BTreeMap<String, PathBuf>, audit: &Options) -> Result<Finding> {
    let entry = &run.entry;
    let unchecked = |why| Ok((Verdict::Unchecked, format!("its files are absent, and {why}")));
    if entry.lineage().next().is_some() || !sources::recipes()?.contains_key(&entry.solution) {
        return unchecked("only a built-in solution can do without; import its bundle".to_owned());
    }
    if audit.level < Level::Retrain {
        return unchecked("--level retrain makes them again; or import its bundle".to_owned());
    }
    if audit.rebuild {
        return unchecked("so is the source for --rebuild; leave that option out".to_owned());
    }
    let (scratch, mut options) = (Scratch::new()?, run::Options::of(entry));
    let recipe = options
        .recipe()
        .ok()
        .filter(|it| Store::digest_of_json(&it.to_json()) == Some(entry.recipe));
    let Some(recipe) = recipe.filter(|it| plugins::is_installed(&it.plugin).unwrap_or(false))
    else {
        return unchecked(format!("this host's `{}` is another recipe", entry.solution));
    };
    if !entry.generated {
        if let Some(why) = other_folder(entry, folders, &scratch.root)? {
            return unchecked(why);
        }
        let inputs = entry
            .inputs
            .keys()
            .map(|name| NamedPath { name: name.clone(), path: folders[name].clone() });
        (options.solution.data, options.inputs) = (Some(folders[DATA].clone()), inputs.collect());
    }
    tracing::info!("making run {} again: {}", run.id.short(), entry.title());
    options.machine = recorded_machine(entry, recipe, &audit.machine, &scratch.root)?;
    let again = Planned::new(&scratch.root, &options)?.execute()?;
    Ok(judge(entry, &again.run.entry))
}

/// What is wrong with the first folder that is absent or not the run's.
fn other_folder(
    entry: &Entry,
    folders: &BTreeMap<String, PathBuf>,
    root: &Root,
) -> Result<Option<String>> {
    let (_at_work, hashes) = root.store.open()?;
    for (name, manifest) in entry.folders() {
        let Some(path) = folders.get(name) else { return Ok(Some(absent_folder(name))) };
        if Folder::hash(path.clone(), &root.store, &hashes)?.manifest != manifest {
            return Ok(Some(format!("{} is not the run's {name} folder", path.display())));
        }
    }
    Ok(None)
}

/// This machine's CPU, if some number of threads gives it the recorded numerics.
fn recorded_machine(
    entry: &Entry,
    recipe: Recipe,
    asked: &Machine,
    root: &Root,
) -> Result<Machine> {
    if !matches!(asked.device, Choice::Auto | Choice::Cpu) {
        return Ok(asked.clone());
    }
    let on_cpu = Machine { device: Choice::Cpu, ..asked.clone() };
    let own = Session::open(root, recipe, &on_cpu, Some(1))?.probe()?;
    let mut all = (1..=MOST_THREADS.into()).map(|threads| Numerics { threads, ..own.clone() });
    let recorded = all.find(|numerics| Store::digest_of_json(&[numerics]) == Some(entry.numerics));
    Ok(recorded.map_or_else(|| asked.clone(), |numerics| on_cpu.like(Some(&numerics))))
}

fn judge(claimed: &Entry, own: &Entry) -> Finding {
    let scores = format!("{}, for the recorded {}", own.score_text(), claimed.score_text());
    let tolerance = score_tolerance(claimed);
    let is_near = |(own, claimed): (f64, f64)| (own - claimed).abs() <= tolerance;
    let is_same_code =
        own.plugin == claimed.plugin || own.source.is_some() && own.source == claimed.source;
    let (verdict, outcome) = if !own.folders().eq(claimed.folders()) {
        (Verdict::Unchecked, "the installed plugin reads or generates other data".to_owned())
    } else if (own.result, own.score) == (claimed.result, claimed.score) {
        (Verdict::Match, format!("the result is the same to the bit, with {}", own.score_text()))
    } else if own.result != claimed.result && own.numerics != claimed.numerics {
        if own.score.zip(claimed.score).is_some_and(is_near) {
            (Verdict::Close, format!("other numerics gave {scores}"))
        } else {
            (Verdict::Unchecked, format!("other numerics gave {scores}: not within {tolerance}"))
        }
    } else if is_same_code {
        (
            Verdict::Mismatch,
            format!("the same code gave the result {} and {scores}", own.result.short()),
        )
    } else {
        (Verdict::Unchecked, format!("the installed plugin, which is another build, gave {scores}"))
    };
    (verdict, format!("its files are absent, so all of it ran again: {outcome}"))
}

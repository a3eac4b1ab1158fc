//! The folders that a run reads: the competition's own, and external ones by name.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use host_abi::{DATA, Plan, Supply};

use super::{NamedPath, Session, Solution, demo};
use crate::error::bad_input;
use crate::folder::Folder;

/// The full paths of `--data` and of each `--input`, by name.
pub fn locate(data: Option<&PathBuf>, inputs: &[NamedPath]) -> Result<BTreeMap<String, PathBuf>> {
    let mut given = BTreeMap::new();
    if let Some(path) = data {
        given.insert(DATA.to_owned(), Folder::locate(path, "--data")?);
    }
    for NamedPath { name, path } in inputs {
        let path = Folder::locate(path, &format!("--input {name}"))?;
        if given.insert(name.clone(), path).is_some() {
            return Err(bad_input!("--input {name} is given twice; keep one"));
        }
    }
    Ok(given)
}

/// What the command line supplies. Only a dry run may come with no data at all.
pub fn supply(
    solution: &Solution,
    inputs: &[NamedPath],
    without: &[String],
    dry_run: bool,
) -> Result<Supply> {
    if solution.data.is_none() && !solution.demo && !dry_run {
        return Err(bad_input!(
            "give the competition's folder with --data DIR, or try generated data with --demo"
        ));
    }
    let given = locate(solution.data.as_ref(), inputs)?;
    if let Some(name) = without.iter().find(|name| given.contains_key(*name)) {
        return Err(bad_input!("{name} is both given and left out; keep one of the options"));
    }
    Ok(Supply { given, without: without.iter().cloned().collect(), generated: solution.demo })
}

/// The inputs that the plan reads and nothing supplies, each with what it is.
pub fn missing<'a>(plan: &'a Plan, supply: &Supply) -> BTreeMap<&'a String, &'a String> {
    let lacks =
        |(name, _): &(&String, &String)| !supply.generated && !supply.given.contains_key(*name);
    plan.inputs.iter().filter(lacks).collect()
}

/// Hashes each folder that the plan reads.
pub fn gather(
    plan: &Plan,
    supply: &Supply,
    session: &Session<'_>,
) -> Result<BTreeMap<String, Folder>> {
    let line = |(name, about)| format!("\n  {name}: {about}");
    let lacking: String = missing(plan, supply).into_iter().map(line).collect();
    if !lacking.is_empty() {
        return Err(bad_input!(
            "the recipe needs these inputs; give each with --input NAME=PATH, or run on with \
             --without NAME:{lacking}"
        ));
    }
    let names: Vec<&str> = plan.inputs.keys().map(String::as_str).chain([DATA]).collect();
    for unused in supply.given.keys().filter(|name| !names.contains(&name.as_str())) {
        tracing::warn!("no member of this run reads --input {unused}");
    }
    hash(&names, supply, session)
}

/// The named folders, as given or else as the plugin generates them.
pub fn hash(
    names: &[&str],
    supply: &Supply,
    session: &Session<'_>,
) -> Result<BTreeMap<String, Folder>> {
    let generated = supply.generated.then(|| demo::generate(session)).transpose()?;
    let store = &session.root.store;
    let mut folders = BTreeMap::new();
    for &name in names {
        let made = generated.as_ref().map(|home| home.join(name));
        if let Some(path) = supply.given.get(name).cloned().or(made) {
            let folder = Folder::hash(path, store, &session.hashes)?;
            store.note_location(folder.manifest, &folder.path)?;
            folders.insert(name.to_owned(), folder);
        }
    }
    Ok(folders)
}

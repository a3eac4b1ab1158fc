//! The pretrained weights that a plan needs, all in hand before any task starts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use host_abi::{Digest, Plan, Source};

use super::Session;
use crate::hub;
use crate::store::Store;

pub struct Weights {
    pub name: String,
    pub path: PathBuf,
    pub digest: Digest,
}

/// The weights by the recipe's key that names them.
pub fn fetch(plan: &Plan, session: &Session<'_>) -> Result<BTreeMap<String, Weights>> {
    gather(plan, session, |name, key| {
        locate(name, key, session).map_err(|error| {
            anyhow!(
                "{error:#}. Check the name and the network, or give a local file: \
                 --set weights=FILE.safetensors"
            )
        })
    })
}

/// [`fetch`], with the file that `locate` finds for a name and its key.
pub fn gather(
    plan: &Plan,
    session: &Session<'_>,
    locate: impl Fn(&str, &str) -> Result<PathBuf>,
) -> Result<BTreeMap<String, Weights>> {
    let mut found = BTreeMap::new();
    for source in plan.sources() {
        if let Source::Weights { name, key } = source
            && !found.contains_key(key)
        {
            let blame = |why| session.recipe.blame(key, &format!("cannot get {name}: {why:#}"));
            let path = locate(name, key).map_err(blame)?;
            let (name, digest) = (name.clone(), session.hashes.digest(&path)?);
            session.root.store.note_location(digest, &path)?;
            found.insert(key.clone(), Weights { name, path, digest });
        }
    }
    Ok(found)
}

/// The weights that a run started from: in the store, where it found them, or here by their name.
pub fn find_again(name: &str, digest: Digest, store: &Store) -> Option<PathBuf> {
    let is_it =
        |path: &PathBuf| path.is_file() && Digest::of_file(path).is_ok_and(|it| it == digest);
    let by_name = || if is_file_name(name) { Some(name.into()) } else { hub::weights(name).ok() };
    let nearby = [store.object(digest)].into_iter().chain(store.location(digest)).find(is_it);
    nearby.or_else(|| by_name().filter(is_it))
}

fn is_file_name(name: &str) -> bool {
    name.to_lowercase().ends_with(".safetensors")
}

fn locate(name: &str, key: &str, session: &Session<'_>) -> Result<PathBuf> {
    let path = session.recipe.path_at(key, name);
    if is_file_name(name) {
        ensure!(path.is_file(), "there is no file {}", path.display());
        Ok(path)
    } else {
        hub::weights(name)
    }
}

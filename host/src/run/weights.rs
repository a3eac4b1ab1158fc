//! The pretrained weights that a plan needs, all in hand before any task starts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use host_abi::{Digest, Plan, Source};

use super::Session;
use crate::hub;

pub struct Weights {
    pub name: String,
    pub path: PathBuf,
    pub digest: Digest,
}

/// The weights by the recipe's key that names them.
pub fn fetch(plan: &Plan, session: &Session<'_>) -> Result<BTreeMap<String, Weights>> {
    let mut found = BTreeMap::new();
    for source in plan.tasks.iter().flat_map(|task| task.inputs.values()) {
        if let Source::Weights { name, key } = source
            && !found.contains_key(key)
        {
            let path = locate(name, key, session).map_err(|error| {
                let keys: Vec<String> = key.split('.').map(str::to_owned).collect();
                let message = format!(
                    "cannot get {name}: {error:#}. Check the name and the network, or give a \
                     local file: --set weights=FILE.safetensors"
                );
                session.recipe.blame(&keys, &message)
            })?;
            let (name, digest) = (name.clone(), session.hashes.digest(&path)?);
            found.insert(key.clone(), Weights { name, path, digest });
        }
    }
    Ok(found)
}

fn locate(name: &str, key: &str, session: &Session<'_>) -> Result<PathBuf> {
    let path = session.recipe.path_at(key, name);
    if name.to_lowercase().ends_with(".safetensors") {
        ensure!(path.is_file(), "there is no file {}", path.display());
        Ok(path)
    } else {
        hub::weights(name)
    }
}

//! A plugin's generated data, kept in the store so that its runs can be audited.

use std::path::PathBuf;

use anyhow::Result;
use fs_err as fs;
use host_abi::{Digest, Request};
use serde_json::json;

use super::Session;
use crate::files;
use crate::folder::Folder;

/// The folder that holds the generated data and inputs.
pub fn generate(session: &Session<'_>) -> Result<PathBuf> {
    let (store, recipe) = (&session.root.store, session.recipe.for_plugin());
    let key = Digest::of(json!(["demo", session.plugin, recipe["data"]]).to_string());
    let (path, note) = (store.demo(key), store.finished_task(key));
    tracing::info!("the demo's images are generated: its score says nothing about real ones");
    let _lock = store.lock(&key.to_string(), "generating the demo's data")?;

    let hash = || Folder::hash(path.clone(), store, &session.hashes);
    if let (Ok(generated), Ok(found)) = (files::read_json::<Digest>(&note), hash())
        && found.manifest == generated
    {
        return Ok(path);
    }
    files::if_present(fs::remove_dir_all(&path))?;
    fs::create_dir_all(&path)?;
    let folder = path.clone();
    session.ask::<()>("demo", Request::Demo { recipe, folder })?;
    files::write_whole(&note, &serde_json::to_vec(&hash()?.manifest)?)?;
    Ok(path)
}

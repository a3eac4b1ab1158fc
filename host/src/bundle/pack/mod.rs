//! A folder that predicts with one run on a machine that has nothing: no network, Rust or libtorch.
//!
//! It is a [`Package`] with libtorch, and with the part of the run's bundle that predicting reads.

mod libraries;

use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path};

use anyhow::{Context, Result};
use fs_err as fs;
use host_abi::{Digest, Source};

use super::{ENTRY, OBJECTS, read, write};
use crate::error::bad_input;
use crate::files;
use crate::registry::Run;
use crate::root::Root;
use crate::run::borrow;
use crate::run::prediction::Predictor;
use crate::setup::library::Library;
use crate::setup::libtorch::{Flavour, Libtorch};
use crate::setup::lightgbm;
use crate::setup::package::Package;

/// The script that starts the pack's own host with the pack's own libraries.
pub const LAUNCHER: &str = "predict";

/// Writes a new folder, or a tar archive of one if `out` ends in `.tar`.
pub fn export(predictor: &Predictor<'_>, flavour: Flavour, out: &Path) -> Result<()> {
    let out = path::absolute(out)?;
    let workplace = tempfile::tempdir_in(files::make_parent(&out)?)?;
    let draft = workplace.path().join("pack");
    fill(predictor, flavour, &draft)?;
    if out.extension().is_none_or(|extension| extension != "tar") {
        return Ok(fs::rename(draft, out)?);
    }
    files::write_whole_with(&out, |file| {
        let mut archive = tar::Builder::new(file);
        archive.mode(tar::HeaderMode::Deterministic);
        archive.append_dir_all(out.file_stem().unwrap_or_default(), &draft)?;
        Ok(archive.finish()?)
    })
}

fn fill(predictor: &Predictor<'_>, flavour: Flavour, folder: &Path) -> Result<()> {
    let (Predictor { session, plan, run, .. }, package) = (predictor, Package(folder));
    let store = &session.root.store;
    let object = |digest: Digest| folder.join(format!("{OBJECTS}{digest}"));
    let mut stored = vec![run.entry.outputs, run.entry.recipe];
    stored.extend(borrow(plan, session)?.iter().map(|it| it.digest));
    if session.plugin == run.entry.plugin {
        stored.push(session.plugin);
    } else {
        // It tells the name that the plugin is found by.
        stored.extend(run.entry.source.filter(|source| store.object(*source).exists()));
        let stand_in = Library::ready_built(store.object(session.plugin));
        package.add_plugin(&session.recipe.plugin, &stand_in)?;
    }
    for digest in stored {
        files::copy_whole(&store.object(digest), &object(digest))?;
    }
    for weights in predictor.weights()?.values() {
        files::copy_whole(&weights.path, &object(weights.digest))?;
    }
    files::write_whole(&folder.join(ENTRY), write::entry_text(run, store)?.as_bytes())?;

    if plan.sources().any(|source| *source == Source::LightGbm) {
        package.add_lightgbm(&lightgbm::find_or_fetch()?)?;
    }
    libraries::copy(&Libtorch::find_or_fetch(flavour)?, flavour, &folder.join("libtorch"))?;
    package.add_host()?;
    files::write_whole(&folder.join(LAUNCHER), include_bytes!("predict.sh"))?;
    Ok(fs::set_permissions(folder.join(LAUNCHER), PermissionsExt::from_mode(0o755))?)
}

pub fn is_one(folder: &Path) -> bool {
    folder.join(ENTRY).is_file()
}

/// Copies a pack's run into a root, and returns the local entry. The pack is only read.
pub fn import(folder: &Path, root: &Root) -> Result<Run> {
    let damaged = |why: anyhow::Error| {
        bad_input!("the pack {} is damaged; export it again ({why:#})", folder.display())
    };
    let foreign = read::read_entry(&fs::read_to_string(folder.join(ENTRY))?).map_err(damaged)?;
    let (store, (_at_work, hashes)) = (&root.store, root.store.open()?);
    let objects = fs::read_dir(folder.join(OBJECTS)).map_err(|why| damaged(why.into()))?;
    for file in objects {
        let path = file?.path();
        let digest = path.file_name().and_then(|name| name.to_str()?.parse().ok());
        let Some(digest) = digest.filter(|it| path.is_file() && !store.holds(*it, &hashes)) else {
            continue;
        };
        if !store.put_from(&mut fs::File::open(&path)?, digest)? {
            return Err(damaged(anyhow::anyhow!("{} was changed or cut off", path.display())));
        }
    }
    store.verified(foreign.entry.outputs).context("it lacks the run's record").map_err(damaged)?;
    read::cite(foreign, root)
}

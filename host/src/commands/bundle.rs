//! `host export` and `host import`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use host_abi::Digest;
use serde_json::json;
use walkdir::WalkDir;

use super::summary;
use crate::bundle;
use crate::bundle::pack::{self, LAUNCHER};
use crate::destination;
use crate::device::Machine;
use crate::error::bad_input;
use crate::registry::{Registry, Run};
use crate::root::Root;
use crate::run::prediction::{Predictor, Wishes};
use crate::setup::libtorch::Flavour;
use crate::terminal::{Answer, columns, size};

#[derive(Debug, Args)]
pub struct Export {
    /// The start of a run's id, or `latest`
    pub run: String,
    /// A tar file; with --for-predict a folder, unless it ends in .tar
    #[arg(long, value_name = "PATH")]
    pub out: PathBuf,
    /// Pack host, the plugin, the final weights and their libraries, to predict offline
    #[arg(long)]
    pub for_predict: bool,
    /// With --for-predict: pack libtorch's CUDA libraries too: some gigabytes
    #[arg(long, requires = "for_predict")]
    pub with_cuda: bool,
    /// With --for-predict: run and pack the stored plugin, though it came from someone else
    #[arg(long, requires = "for_predict")]
    pub trust_plugin: bool,
}

pub fn export(root: &Root, options: &Export) -> Result<Answer> {
    let registry = Registry::read_and_warn(root)?;
    if options.for_predict {
        return export_pack(root, registry.find_trained(&options.run)?, options);
    }
    let (run, out) = (registry.find(&options.run)?, &options.out);
    let is_here = |id: Digest| {
        registry.find(&id.to_string()).is_ok_and(|it| root.store.object(it.entry.outputs).exists())
    };
    let is_a_copy = |file: &Path| bundle::run_of(file).is_some_and(is_here);
    let path = destination::check(out, "--out", "bundle of a run in this root", is_a_copy)?;
    let artifacts = bundle::export(run, root, &path)?;
    summary::note_prediction(run, "export");
    for earlier in run.entry.starts_from.iter().map(Digest::short) {
        tracing::info!("it took weights from run {earlier}; a whole audit needs that bundle too");
    }
    let (bytes, id) = (fs_err::metadata(path)?.len(), run.first_id().short());
    let text =
        format!("{} holds {id} and its {artifacts} artifacts, in {}\n", out.display(), size(bytes));
    Ok(Answer::new(
        text,
        json!({ "run": run.first_id(), "out": out, "artifacts": artifacts, "bytes": bytes }),
    ))
}

fn export_pack(root: &Root, run: &Run, options: &Export) -> Result<Answer> {
    let (out, shown) = (&options.out, options.out.display());
    if out.exists() {
        return Err(bad_input!("{shown} exists; remove it, or give --out a new name"));
    }
    // A folder may be named with a slash at its end.
    destination::check(out.components().as_path(), "--out", "pack", |_| false)?;
    let machine = &Machine::cpu();
    let wishes = Wishes { machine, trust_plugin: options.trust_plugin, probabilities: false };
    let flavour = if options.with_cuda { Flavour::Cuda } else { Flavour::Cpu };
    pack::export(&Predictor::open(root, run, wishes)?, flavour, out)?;

    let files = WalkDir::new(out).into_iter().flatten().filter(|it| it.file_type().is_file());
    let bytes: u64 = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
    let (first, folder) = if out.is_dir() {
        ("run", out.as_path())
    } else {
        ("unpack it, and run", Path::new(out.file_stem().unwrap_or_default()))
    };
    let launcher = folder.join(LAUNCHER);
    let text = format!(
        "{shown} holds all that run {} needs to predict, in {}\n\
         to use it, {first}: sh {} --data DIR --out submission.csv\n",
        run.id.short(),
        size(bytes),
        launcher.display()
    );
    Ok(Answer::new(text, json!({ "run": run.first_id(), "out": out, "bytes": bytes })))
}

pub fn import(root: &Root, file: &Path) -> Result<Answer> {
    let run = bundle::import(file, root)?;
    Ok(Answer::new(columns(summary::lines(&run)), summary::json(&run)))
}

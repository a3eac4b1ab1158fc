//! `host predict`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use host_abi::Digest;
use host_tables::Fingerprint;
use serde_json::json;

use super::summary;
use crate::bundle::pack;
use crate::device::Machine;
use crate::error::bad_input;
use crate::folder::Folder;
use crate::registry::Registry;
use crate::root::Root;
use crate::run::prediction::{Predictor, Wishes};
use crate::terminal::{Answer, columns};
use crate::{destination, files};

#[derive(Debug, Args)]
#[command(mut_arg("threads", Machine::recorded_threads))]
#[command(mut_arg("memory_cache", |it| it.help("Room for the networks that are held at once [default: 4000]")))]
pub struct Options {
    /// The start of a run's id, `latest`, or the folder of an `export --for-predict`
    pub run: String,
    /// A test folder in the competition's layout, or any folder of images
    #[arg(long, value_name = "DIR")]
    pub data: PathBuf,
    /// The submission to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Also write each class's probability, as a CSV
    #[arg(long, value_name = "FILE")]
    pub probabilities: Option<PathBuf>,
    /// Run the stored plugin, though it came from someone else
    #[arg(long)]
    pub trust_plugin: bool,
    #[command(flatten)]
    pub machine: Machine,
}

pub fn predict(root: &Root, options: &Options) -> Result<Answer> {
    let (data, store) = (Folder::locate(&options.data, "--data")?, &root.store);
    // Labels look just like a submission, so only what the store still has may be replaced.
    let is_stored = |file: &Path| Digest::of_file(file).is_ok_and(|it| store.object(it).exists());
    let checked = |file: &PathBuf, option| {
        if file.canonicalize().is_ok_and(|it| it.is_file() && it.starts_with(&data)) {
            let file = file.display();
            return Err(bad_input!(
                "{file} is one of the data's files; give {option} another file"
            ));
        }
        destination::check(file, option, "result of this root", is_stored)
    };
    let out = checked(&options.out, "--out")?;
    let table =
        options.probabilities.as_ref().map(|it| checked(it, "--probabilities")).transpose()?;
    if table.as_ref() == Some(&out) {
        return Err(bad_input!("--out and --probabilities name one file; give two"));
    }
    let folder = Some(Path::new(&options.run)).filter(|folder| pack::is_one(folder));
    let packed = folder.map(|folder| pack::import(folder, root)).transpose()?;
    let registry = Registry::read_and_warn(root)?;
    let run = packed.as_ref().map_or_else(|| registry.find_trained(&options.run), Ok)?;
    let wishes = Wishes {
        machine: &options.machine,
        trust_plugin: options.trust_plugin,
        probabilities: table.is_some(),
    };
    let predictor = Predictor::open(root, run, wishes)?;
    let (prediction, record) = predictor.execute(data)?;

    let copies = record.hand_over(prediction.id, store)?;
    for (copy, wanted) in copies.iter().zip([&out].into_iter().chain(&table)) {
        files::write_whole(wanted, &fs_err::read(copy)?)?;
    }
    let mut rows = 0;
    for set in &record.products.sets {
        rows += Fingerprint::read(&record.verified(&set.fingerprints, store)?)?.0.len();
    }
    let (mut lines, mut json) = (summary::lines(&prediction), summary::json(&prediction));
    lines.extend([format!("rows\t{rows}"), format!("submission\t{}", out.display())]);
    lines.extend(table.iter().map(|table| format!("probabilities\t{}", table.display())));
    json["rows"] = json!(rows);
    json["submission"] = json!(out);
    json["probabilities"] = json!(table);
    Ok(Answer::new(columns(lines), json))
}

//! `host export` and `host import`

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::summary;
use crate::bundle;
use crate::error::bad_input;
use crate::registry::Registry;
use crate::root::Root;
use crate::terminal::{Answer, columns};

pub fn export(root: &Root, name: &str, out: &Path) -> Result<Answer> {
    let registry = Registry::read_and_warn(root)?;
    let run = registry.find(name)?;
    if out.exists() && !bundle::is_one(out) {
        return Err(bad_input!(
            "{} exists and is no bundle; give --out another file",
            out.display()
        ));
    }
    let artifacts = bundle::export(run, root, out)?;
    let bytes = fs_err::metadata(out)?.len();
    let text = format!(
        "{} holds the run and its {artifacts} artifacts, in {:.1} MB\n",
        out.display(),
        bytes as f64 / 1e6
    );
    Ok(Answer::new(
        text,
        json!({ "run": run.first_id(), "out": out, "artifacts": artifacts, "bytes": bytes }),
    ))
}

pub fn import(root: &Root, file: &Path) -> Result<Answer> {
    let run = bundle::import(file, root)?;
    Ok(Answer::new(columns(summary::lines(&run)), summary::json(&run)))
}

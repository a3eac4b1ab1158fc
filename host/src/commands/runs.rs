//! `host runs`

use anyhow::Result;

use super::summary;
use crate::registry::{Registry, Run};
use crate::root::Root;
use crate::terminal::{Answer, columns};

pub fn runs(root: &Root) -> Result<Answer> {
    let runs = Registry::read_and_warn(root)?.runs;
    let line = |Run { id, entry, .. }: &Run| {
        let (title, score, remarks) = (entry.title(), entry.score_text(), entry.remarks());
        let (id, time, result) = (id.short(), entry.time, entry.result.short());
        format!("{id}\t{time}\t{title}\t{score}\t{result}\t{}", remarks.join(", "))
    };
    let header = if !root.folder.exists() {
        format!("There is no folder {}; check --root.", root.folder.display())
    } else if runs.is_empty() {
        format!("No run is recorded in {}.", root.folder.display())
    } else {
        "RUN\tTIME\tSOLUTION\tSCORE\tRESULT\tREMARKS".to_owned()
    };
    let text = columns([header].into_iter().chain(runs.iter().map(line)));
    Ok(Answer::new(text, runs.iter().map(summary::json).collect()))
}

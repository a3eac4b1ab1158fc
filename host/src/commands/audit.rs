//! `host audit`

use anyhow::Result;
use serde_json::json;

use crate::audit::{self, Auditor, Check, Remark};
use crate::registry::Registry;
use crate::root::Root;
use crate::terminal::{Answer, columns};

pub fn audit(root: &Root, options: &audit::Options) -> Result<Answer> {
    let registry = Registry::read(root)?;
    let mut checks = audit::check_registry(&registry, &options.head);
    let runs = match options.run.as_deref().map(|name| registry.find(name)) {
        None => registry.runs.iter().collect(),
        Some(Ok(run)) => vec![run],
        // The run may be among the damaged or removed lines, and that is the finding.
        Some(Err(_)) if checks.iter().any(Check::is_mismatch) => Vec::new(),
        Some(Err(error)) => return Err(error),
    };
    let mut auditor = Auditor::new(root, &registry, options, &runs)?;
    let mut findings = Vec::new();
    for run in runs {
        let (own, remarks) = auditor.check(run)?;
        checks.extend(own);
        findings.extend(remarks);
    }

    let line = |Check { run, level, verdict, detail }: &Check| {
        let run = run.map_or_else(|| "-".to_owned(), |run| run.short());
        format!("{run}\t{level:?}\t{verdict:?}\t").to_lowercase() + detail
    };
    let remark = |Remark { run, detail }: &Remark| format!("{}\t-\tfinding\t{detail}", run.short());
    let lines = checks.iter().map(line).chain(findings.iter().map(remark));
    let text = columns(["RUN\tLEVEL\tVERDICT\tDETAIL".to_owned()].into_iter().chain(lines));
    Ok(Answer::new(text, json!({ "checks": checks, "findings": findings }))
        .with_exit(audit::exit(&checks)))
}

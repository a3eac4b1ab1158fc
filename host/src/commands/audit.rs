//! `host audit`

use anyhow::Result;
use serde_json::json;

use crate::audit::{self, Check, Rehasher};
use crate::cli;
use crate::registry::Registry;
use crate::root::Root;
use crate::run::inputs;
use crate::terminal::{Answer, columns};

pub fn audit(root: &Root, options: &cli::Audit) -> Result<Answer> {
    let given = inputs::locate(options.data.as_ref(), &options.inputs)?;
    let registry = Registry::read(root)?;
    let runs = match options.run.as_deref().map(|name| registry.find(name)) {
        None => registry.runs.iter().collect(),
        Some(Ok(run)) => vec![run],
        // The run may be among the damaged lines, and the damage is the finding.
        Some(Err(_)) if !registry.damage.is_empty() => Vec::new(),
        Some(Err(error)) => return Err(error),
    };

    let mut checks = vec![audit::check_registry(&registry)];
    let mut rehasher = Rehasher::default();
    for run in runs {
        let mut given = given.clone();
        given.retain(|_, _| !(options.all && run.entry.generated));
        checks.extend(audit::check_run(run, options.level, &given, &root.store, &mut rehasher));
    }
    let line = |Check { run, level, verdict, detail }: &Check| {
        let run = run.map_or_else(|| "-".to_owned(), |run| run.short());
        format!("{run}\t{level:?}\t{verdict:?}\t").to_lowercase() + detail
    };
    let header = "RUN\tLEVEL\tVERDICT\tDETAIL".to_owned();
    let text = columns([header].into_iter().chain(checks.iter().map(line)));
    Ok(Answer::new(text, json!({ "checks": checks })).with_exit(audit::exit(&checks)))
}

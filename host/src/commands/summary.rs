//! How `run`, `runs` and `show` describe a run.

use host_abi::{Digest, FastPaths, Report, Scored};
use serde_json::{Value, json};

use crate::registry::Run;
use crate::terminal::columns;

/// The entry's fields, with the id, and with the score and its metric together.
pub fn json(Run { id, entry, .. }: &Run) -> Value {
    let mut fields = json!(entry);
    fields["run"] = json!(id);
    let score = |value| json!({ "metric": entry.metric, "value": value });
    fields["score"] = entry.score.map(score).into();
    fields
}

/// Tab-separated labels and values.
pub fn lines(Run { id, entry, .. }: &Run) -> Vec<String> {
    let mut lines = vec![
        format!("run\t{id}"),
        format!("solution\t{}", entry.title()),
        format!("score\t{}", entry.score_text()),
        format!("result\t{}", entry.result),
    ];
    let remarks = entry.remarks();
    if !remarks.is_empty() {
        lines.push(format!("remarks\t{}", remarks.join(", ")));
    }
    lines
}

/// `latest` may be a prediction where the user meant its run.
pub fn note_prediction(run: &Run, command: &str) {
    if let Some(trained) = run.entry.predicts.as_ref().map(Digest::short) {
        let id = run.id.short();
        tracing::info!(
            "{id} is a prediction; for the run that it used, `host {command} {trained}` too"
        );
    }
}

/// A tab-separated line, unless none was tried.
pub fn fast_paths(paths: &FastPaths) -> Option<String> {
    (!paths.is_empty()).then(|| format!("fast paths\t{paths}"))
}

/// The held-out scores side by side, and what they are worth.
pub fn scores(report: &Report) -> String {
    if report.scores.is_empty() {
        return "Every row is trained on, so there is no held-out score.\n\n".to_owned();
    }
    let targets = &report.labels.targets;
    let shown_targets = if targets.len() > 1 { targets.len() } else { 0 };
    let mut header = vec!["held out", report.metric()];
    header.extend(targets.iter().take(shown_targets).map(|target| &*target.name));
    let row = |scored: &Scored| {
        let number = |value: &f64| format!("{value:.4}");
        let value = scored.value.as_ref().map_or("undefined".into(), number);
        let mut cells = vec![scored.name.clone(), value];
        cells.extend(scored.per_target.iter().take(shown_targets).map(number));
        cells.join("\t")
    };
    let of_inputs = report.inputs.iter().map(|scored| format!("rows of {}", row(scored)));
    let rows = report.scores.iter().map(row).chain(of_inputs);
    let caveats = (!report.optimism.is_empty())
        .then(|| format!("These scores are optimistic: {}.", report.optimism.join("; ")));
    columns([header.join("\t")].into_iter().chain(rows).chain(caveats)) + "\n"
}

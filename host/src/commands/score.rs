//! `host score`

use std::path::Path;

use anyhow::Result;
use host_abi::Report;
use host_tables::{Decision, Ids, Labels, Sheet};
use serde_json::json;

use crate::error::{Exit, bad_input};
use crate::record::Record;
use crate::registry::Registry;
use crate::root::Root;
use crate::terminal::{Answer, columns};

const UNKNOWN: &str = "unknown: it is the plugin's own metric, which this command cannot work out";

pub fn score(root: &Root, name: &str, hidden: &Path) -> Result<Answer> {
    let (registry, store) = (Registry::read_and_warn(root)?, &root.store);
    let record = Record::of(registry.find(name)?, store)?;
    let report = record.report(store)?;
    let (ids, decisions) =
        read_submission(&report, &record.verified(&record.products.submission, store)?)?;
    let (truth, file) = (read(&report, hidden)?, hidden.display());

    let submitted = Ids::from_iter(&ids);
    let row_of = |id: &String| {
        submitted.row_of(id).ok_or_else(|| {
            bad_input!(
                "{file} labels `{id}`, which the submission lacks; are these the test set's labels?"
            )
        })
    };
    let rows = truth.ids.iter().map(row_of).collect::<Result<Vec<usize>>>()?;
    let decisions: Vec<_> = decisions.iter().map(|decision| decision.select(&rows)).collect();
    let (targets, metric) = (&report.labels.targets, report.scoring.metric);
    let name = metric.name();
    let undefined = || {
        if metric.needs_scores() && decisions.iter().any(|it| it.scores.is_none()) {
            return bad_input!("{name} needs probabilities, and the submission holds classes");
        }
        bad_input!("{name} is undefined on the rows of {file}; do they cover enough classes?")
    };
    let score = report.scoring.score(targets, &truth.values, &decisions).ok_or_else(undefined)?;

    // Beside a plugin's own metric, the built-in one gives only the figures for each target.
    let own = report.custom_metric.is_none().then_some(score.value);
    let shown = own.map_or_else(|| UNKNOWN.to_owned(), |value| format!("{value:.6}"));
    let mut lines = vec![format!("{}\t{shown}", report.metric())];
    if targets.len() > 1 || own.is_none() {
        let parts = targets.iter().zip(&score.per_target);
        lines.extend(parts.map(|(target, value)| format!("{name} of {}\t{value:.6}", target.name)));
    }
    lines.push(format!("rows\t{} of the submission's {}", rows.len(), submitted.len()));
    let json = json!({
        "score": own.map(|value| json!({ "metric": name, "value": value })),
        "per_target": score.per_target,
        "per_target_metric": name,
        "rows": rows.len(),
    });
    let exit = if own.is_some() { Exit::Done } else { Exit::Unproven };
    Ok(Answer::new(columns(lines), json).with_exit(exit))
}

/// The file is the store's, so the user can mend nothing in it.
fn read_submission(report: &Report, file: &Path) -> Result<(Vec<String>, Vec<Decision>)> {
    if let Some(Ok(read)) = report.probability_sheet().map(|sheet| sheet.read(file))
        && !read.0.is_empty()
    {
        return Ok(read);
    }
    let Labels { ids, values } = read(report, file).map_err(|why| {
        tracing::debug!("{why}");
        if Sheet::read(file, &[]).is_ok_and(|sheet| sheet.rows().next().is_none()) {
            return bad_input!(
                "the run had no test images; give them to `host predict`, and score that"
            );
        }
        bad_input!(
            "the run's plugin writes its submission in a layout of its own, which `host score` \
             cannot read; it needs the id and target columns of {}",
            report.labels.file
        )
    })?;
    Ok((ids, values.into_iter().map(|classes| Decision { classes, scores: None }).collect()))
}

/// A sheet laid out like the submission, or like the training labels.
fn read(report: &Report, file: &Path) -> Result<Labels> {
    let is_long = |form: &&host_tables::LongForm| Sheet::read(file, &[&form.name_column]).is_ok();
    let labels = match report.long_form.as_ref().filter(is_long) {
        Some(form) => form.read(file, &report.labels.targets),
        None => report.labels.read_named(file, &report.class_names),
    };
    labels.map_err(|why| bad_input!("{why}"))
}

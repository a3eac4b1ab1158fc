//! The `scores` level: each score is worked out again, on the data's own labels.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use host_abi::{Artifact, Report, Scored};
use host_tables::{FoldsById, HeldOut, Ids, Sheet};

use super::{Finding, Level, Verdict};
use crate::files::is_inside;
use crate::record::{RECORD_FORMAT, Record};
use crate::registry::Entry;
use crate::store::Store;

/// What is read from the store, with its digests verified. The tables are read one at a time, since
/// there is one for each member.
struct Stored<'a> {
    store: &'a Store,
    record: &'a Record,
    report: Report,
    folds: FoldsById,
}

/// The data's own ids, and their labels for each target.
type Truth = (Ids, Vec<Vec<u32>>);

pub fn check(
    entry: &Entry,
    record: &anyhow::Result<Record>,
    data: Option<&Path>,
    store: &Store,
    level: Level,
) -> Vec<Finding> {
    let stored = record.as_ref().map_err(unchecked).and_then(|record| Stored::read(record, store));
    let findings = stored.and_then(|stored| stored.check(entry, data, level));
    findings.unwrap_or_else(|finding| vec![finding])
}

/// An absent or changed file leaves the scores unchecked, and the `files` level says which it is.
/// One that has its digest and makes no sense is a mismatch.
impl<'a> Stored<'a> {
    fn read(record: &'a Record, store: &'a Store) -> Result<Self, Finding> {
        if record.format > RECORD_FORMAT {
            return Err(unchecked("the record is of a later format"));
        }
        verified(record, &record.products.report, store)?;
        let report = record.report(store).map_err(senseless)?;
        let mut folds = FoldsById::default();
        if let Some(file) = &record.products.folds {
            folds = FoldsById::read(&verified(record, file, store)?).map_err(senseless)?;
        }
        Ok(Self { store, record, report, folds })
    }

    fn table(&self, scored: &Scored) -> Result<HeldOut, Finding> {
        let file = verified(self.record, &self.record.table(&scored.file), self.store)?;
        HeldOut::read(&file, &self.report.labels).map_err(senseless)
    }

    fn check(
        &self,
        entry: &Entry,
        data: Option<&Path>,
        level: Level,
    ) -> Result<Vec<Finding>, Finding> {
        let Self { report, folds, .. } = self;
        let ran = |fold: &u32| entry.folds.is_empty() || entry.folds.contains(fold);
        let held_out = folds.held_out_in.iter().flatten().filter(|fold| ran(fold)).count();
        let (mut scores, mut truth) = (Ok(()), self.truth(data));
        for claimed in &report.scores {
            let table = self.table(claimed)?;
            scores = scores
                .and_then(|()| check_rows(&claimed.file, &table, folds, ran, held_out))
                .and_then(|()| check_score(report, claimed, &table));
            truth = truth.and_then(|truth| {
                check_labels(report, &claimed.file, &table, &truth).map_err(mismatch)?;
                Ok(truth)
            });
        }
        for claimed in &report.inputs {
            let table = self.table(claimed)?;
            scores = scores.and_then(|()| check_score(report, claimed, &table));
        }

        let scores = scores.and_then(|()| check_entry(entry, report, held_out));
        let mut findings = vec![scores.map_or_else(mismatch, |detail| (Verdict::Match, detail))];
        if report.scores.is_empty() {
            return Ok(findings);
        }
        // The deeper levels have the plugin write its report again.
        if let Some(metric) = report.custom_metric.as_ref().filter(|_| level < Level::Predictions) {
            let detail =
                format!("{metric} is the plugin's own metric; --level predictions checks it");
            findings.push((Verdict::Unchecked, detail));
        }
        let agrees = format!("the stored labels are those of {}", report.labels.file);
        findings.push(truth.err().unwrap_or((Verdict::Match, agrees)));
        Ok(findings)
    }

    fn truth(&self, data: Option<&Path>) -> Result<Truth, Finding> {
        let (sheet, names) = (&self.report.labels, &self.report.class_names);
        let file = &sheet.file;
        let saved = |folder: &Path| Some(folder.join(Sheet::saved_as(folder, file).ok()?));
        let path = data.filter(|_| is_inside(file)).and_then(saved);
        let absent = || (Verdict::Unchecked, format!("{file} is absent; give --data"));
        let path = path.filter(|path| path.is_file()).ok_or_else(absent)?;
        let labels = sheet.read_packed(&path, names);
        let (ids, labels) = labels.map_err(|why| mismatch(format!("the data's labels: {why}")))?;
        if let Some(row) = ids.rows_in(&self.folds.ids).position(|row| row.is_none()) {
            return Err(mismatch(format!("{} is in {file} but not in the run's folds", &ids[row])));
        }
        Ok((ids, labels))
    }
}

fn verified(record: &Record, artifact: &Artifact, store: &Store) -> Result<PathBuf, Finding> {
    store.verified(record.digest_of(artifact).map_err(senseless)?).map_err(unchecked)
}

fn mismatch(detail: String) -> Finding {
    (Verdict::Mismatch, detail)
}

fn unchecked(why: impl Display) -> Finding {
    (Verdict::Unchecked, format!("the scores: {why:#}"))
}

fn senseless(why: impl Display) -> Finding {
    mismatch(format!("the scores: {why:#}"))
}

fn check_rows(
    file: &str,
    table: &HeldOut,
    folds: &FoldsById,
    ran: impl Fn(&u32) -> bool,
    held_out: usize,
) -> Result<(), String> {
    for ((id, fold), dealt) in table.ids.iter().zip(&table.folds).zip(folds.of_each(&table.ids)) {
        if dealt != Some(*fold) || !ran(fold) {
            return Err(format!("{file} scores {id}, which fold {fold} does not hold out"));
        }
    }
    match table.ids.len() {
        rows if rows == held_out => Ok(()),
        rows => Err(format!("{file} has {rows} of the {held_out} held-out rows")),
    }
}

fn check_score(report: &Report, claimed: &Scored, table: &HeldOut) -> Result<(), String> {
    let (file, metric) = (&claimed.file, report.metric());
    let found = Scored::of(report, &claimed.name, file, table);
    if report.custom_metric.is_some() {
        if found.per_target != claimed.per_target {
            return Err(format!("{file} gives other figures for its targets than the report"));
        }
    } else if found != *claimed {
        let (found, claimed) = (shown(found.value), shown(claimed.value));
        return Err(format!("{file} gives {metric} {found}, and the report says {claimed}"));
    }
    Ok(())
}

fn check_entry(entry: &Entry, report: &Report, held_out: usize) -> Result<String, String> {
    let metric = report.metric();
    let own = report.scores.last().and_then(|scored| scored.value);
    if entry.score != own || entry.metric.as_deref() != own.map(|_| metric) {
        let (claimed, own) = (shown(entry.score), shown(own));
        let named = entry.metric.as_deref().unwrap_or("score");
        return Err(format!(
            "the entry says {named} {claimed}; its predictions give {metric} {own}"
        ));
    }
    if entry.optimistic != (own.is_some() && !report.optimism.is_empty()) {
        return Err("the entry and its report differ on whether the score is optimistic".into());
    }
    Ok(match (own, report.scores.len()) {
        (None, _) => "the run claims no score".to_owned(),
        (Some(_), count) if report.custom_metric.is_some() => {
            let metric = report.scoring.metric.name();
            format!("each target's {metric} on {held_out} held-out rows ({count} tables)")
        }
        (Some(own), count) => {
            format!("{metric} {own} on {held_out} held-out rows ({count} tables)")
        }
    })
}

fn check_labels(
    report: &Report,
    file: &str,
    table: &HeldOut,
    (ids, labels): &Truth,
) -> Result<(), String> {
    let sheet = &report.labels.file;
    for (place, (id, row)) in table.ids.iter().zip(table.ids.rows_in(ids)).enumerate() {
        let row = row.ok_or_else(|| format!("{file} scores {id}, not in {sheet}"))?;
        for (stored, real) in table.truth.iter().zip(labels) {
            let (stored, real) = (stored[place], real[row]);
            if stored != real {
                return Err(format!("{file} labels {id} {stored}, and {sheet} says {real}"));
            }
        }
    }
    Ok(())
}

fn shown(score: Option<f64>) -> String {
    score.map_or_else(|| "none".to_owned(), |score| score.to_string())
}

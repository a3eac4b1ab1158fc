//! Submissions that follow the sample's rows, in either of the two usual layouts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use host_tables::{Decision, LabelSheet, LongForm, ProbabilitySheet, Sheet, Target, write_csv};

use super::Data;
use crate::{Failure, Folder, Result};

pub fn test_ids<D: Data>(data: &D, folder: &Folder) -> Result<Vec<String>> {
    let ids = if let Some(form) = data.long_form() {
        let mut seen = BTreeSet::new();
        let ids = long_rows(data, &form, folder)?.into_iter().map(|(_, (id, _))| id);
        ids.filter(|id| seen.insert(id.clone())).collect()
    } else {
        let column = data.labels().id_column;
        folder.sheet(D::SAMPLE_SUBMISSION, &[&column])?.ids(&column)?
    };
    if ids.is_empty() {
        let sample = folder.path().join(D::SAMPLE_SUBMISSION);
        let sample = sample.display();
        return Err(Failure::input(format!("{sample} has no rows; list the test images in it")));
    }
    Ok(ids)
}

pub fn write<D: Data>(
    data: &D,
    folder: &Folder,
    ids: &[String],
    decisions: &[Decision],
    file: &Path,
) -> Result<()> {
    let (labels, names) = (data.labels(), data.class_names());
    if folder.wants_probabilities && data.long_form().is_none() {
        if !ids.is_empty() && decisions.iter().any(|decision| decision.scores.is_none()) {
            return Err(Failure::task(
                "its metric reads probabilities; give each `Decision` `scores`",
            ));
        }
        let mut sheet = ProbabilitySheet::of(&labels, &names);
        // A plugin that lists the test rows itself may have a sample of any other shape, or none.
        if folder.has(D::SAMPLE_SUBMISSION)
            && let Ok(sample) =
                Sheet::read(&folder.verified_sheet(D::SAMPLE_SUBMISSION)?, &[&labels.id_column])
        {
            sheet = sheet.like(&sample);
        }
        return sheet.write(file, ids.iter().map(String::as_str), decisions).map_err(Failure::task);
    }
    let LabelSheet { id_column, targets, .. } = labels;
    let class =
        |target: usize, row: usize| names.written(&targets[target], decisions[target].classes[row]);
    let written = if let Some(form) = data.long_form() {
        let rows: BTreeMap<_, _> = ids.iter().zip(0..).collect();
        let cells = |(name, (id, target))| vec![name, class(target, rows[&id])];
        let lines = if folder.has(D::SAMPLE_SUBMISSION) {
            long_rows(data, &form, folder)?
        } else {
            every_long_row(ids, &targets)
        };
        write_csv(file, &[&form.name_column, &form.class_column], lines.into_iter().map(cells))
    } else {
        let names = targets.iter().map(|target| target.name.as_str());
        let header: Vec<&str> = [id_column.as_str()].into_iter().chain(names).collect();
        let cells = |(row, id): (usize, &String)| {
            [id.clone()]
                .into_iter()
                .chain((0..targets.len()).map(|target| class(target, row)))
                .collect()
        };
        write_csv(file, &header, ids.iter().enumerate().map(cells))
    };
    written.map_err(Failure::task)
}

/// A row's name, with its id and the place of its target.
type LongRow = (String, (String, usize));

fn every_long_row(ids: &[String], targets: &[Target]) -> Vec<LongRow> {
    let row =
        |id: &String, place: usize| (format!("{id}_{}", targets[place].name), (id.clone(), place));
    ids.iter().flat_map(|id| (0..targets.len()).map(move |place| row(id, place))).collect()
}

/// The sample's rows.
fn long_rows<D: Data>(data: &D, form: &LongForm, folder: &Folder) -> Result<Vec<LongRow>> {
    let sheet = folder.sheet(D::SAMPLE_SUBMISSION, &[&form.name_column])?;
    let subjects = form.subjects(&sheet, &data.labels().targets)?;
    Ok(sheet.texts(&form.name_column)?.into_iter().zip(subjects).collect())
}

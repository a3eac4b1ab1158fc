//! The out-of-fold file: each held-out row with its truth and its prediction.

use std::path::Path;

use crate::folds::{FOLD_COLUMN, MAX_FOLDS};
use crate::{ClassNames, Decision, Ids, LabelSheet, Matrix, Result, Sheet, Target, write_csv};

/// Predictions for rows that their models did not train on.
///
/// As a CSV it has the id column, `fold`, and for each target `t` the columns `t`, `t_predicted`
/// and, if there are scores, `t_0`, `t_1` and so on. Scores keep every bit.
#[derive(Debug, Clone, PartialEq)]
pub struct HeldOut {
    /// Each row's id.
    pub ids: Ids,
    /// The fold that held each row out.
    pub folds: Vec<u32>,
    /// The labels, as `truth[target][row]`.
    pub truth: Vec<Vec<u32>>,
    /// The predictions for each target.
    pub decisions: Vec<Decision>,
}

impl HeldOut {
    /// Writes the CSV, with the column names of `sheet`.
    pub fn write(&self, path: &Path, sheet: &LabelSheet) -> Result<()> {
        let mut header = vec![sheet.id_column.clone(), FOLD_COLUMN.to_owned()];
        for (target, decision) in sheet.targets.iter().zip(&self.decisions) {
            header.push(target.name.clone());
            header.extend(decision_columns(target, decision));
        }
        let header: Vec<&str> = header.iter().map(String::as_str).collect();
        write_csv(path, &header, (0..self.ids.len()).map(|row| self.cells(row)))
    }

    /// Reads what [`HeldOut::write`] wrote.
    pub fn read(path: &Path, sheet: &LabelSheet) -> Result<Self> {
        let file = Sheet::read(path, &sheet.columns())?;
        let (ids, truth) = sheet.labels_in(&file, &ClassNames::default())?;
        let decisions = sheet.targets.iter().map(|t| read_decision(&file, t));
        Ok(Self {
            ids,
            folds: file.labels(FOLD_COLUMN, MAX_FOLDS)?,
            truth,
            decisions: decisions.collect::<Result<_>>()?,
        })
    }

    fn cells(&self, row: usize) -> Vec<String> {
        let mut cells = vec![self.ids[row].to_owned(), self.folds[row].to_string()];
        for (truth, decision) in self.truth.iter().zip(&self.decisions) {
            cells.extend([truth[row].to_string(), decision.classes[row].to_string()]);
            cells.extend(score_cells(decision, row));
        }
        cells
    }
}

/// Writes rows whose truth is unknown: the columns of [`HeldOut`] but `fold` and the labels. A
/// predicted class is written as the submission has it.
pub fn write_probabilities(
    path: &Path,
    sheet: &LabelSheet,
    names: &ClassNames,
    ids: &[String],
    decisions: &[Decision],
) -> Result<()> {
    let targets = || sheet.targets.iter().zip(decisions);
    let mut header = vec![sheet.id_column.clone()];
    header.extend(targets().flat_map(|(target, decision)| decision_columns(target, decision)));
    let cells = |(row, id): (usize, &String)| {
        let mut cells = vec![id.clone()];
        for (target, decision) in targets() {
            cells.push(names.written(target, decision.classes[row]));
            cells.extend(score_cells(decision, row));
        }
        cells
    };
    let header: Vec<&str> = header.iter().map(String::as_str).collect();
    write_csv(path, &header, ids.iter().enumerate().map(cells))
}

fn decision_columns(target: &Target, decision: &Decision) -> impl Iterator<Item = String> {
    let scores = decision.scores.as_ref().map_or(0, Matrix::columns);
    [predicted_column(target)].into_iter().chain(score_columns(target).take(scores))
}

/// `Debug` gives the shortest exact digits, with an exponent for tiny values.
fn score_cells(decision: &Decision, row: usize) -> impl Iterator<Item = String> {
    decision.scores.iter().flat_map(move |scores| scores.row(row)).map(|score| format!("{score:?}"))
}

fn read_decision(file: &Sheet, target: &Target) -> Result<Decision> {
    let classes = file.labels(&predicted_column(target), target.classes)?;
    let names = score_columns(target).take_while(|name| file.has_column(name));
    let names: Vec<_> = names.collect();
    let scores = (!names.is_empty()).then(|| file.numbers(&names)).transpose()?;
    Ok(Decision { classes, scores })
}

fn predicted_column(target: &Target) -> String {
    format!("{}_predicted", target.name)
}

fn score_columns(target: &Target) -> impl Iterator<Item = String> {
    (0..usize::MAX).map(|index| format!("{}_{index}", target.name))
}

//! The submission for a metric that [reads probabilities](crate::Metric::needs_scores).

use std::path::Path;

use crate::{ClassNames, Decision, LabelSheet, Result, Sheet, Target, write_csv};

/// An id column, and each target's probabilities. Of two classes it has only the second's, under the
/// target's name. Of more it has a column `TARGET_CLASS` for each.
pub struct ProbabilitySheet {
    id_column: String,
    /// Those of each target.
    columns: Vec<Vec<String>>,
    /// The classes of the only target, by their plain names.
    classes: Option<Vec<String>>,
}

impl ProbabilitySheet {
    /// The one for these labels.
    pub fn of(labels: &LabelSheet, names: &ClassNames) -> Self {
        let columns = |target: &Target| match target.classes as u32 {
            2 => vec![target.name.clone()],
            classes => (0..classes)
                .map(|class| format!("{}_{}", target.name, names.written(target, class)))
                .collect(),
        };
        let columns = labels.targets.iter().map(columns).collect();
        let classes = match &labels.targets[..] {
            [only] => Some((0..only.classes as u32).map(|it| names.written(only, it)).collect()),
            _ => None,
        };
        Self { id_column: labels.id_column.clone(), columns, classes }
    }

    /// With a column named after each class, if `sample` has those.
    pub fn like(mut self, sample: &Sheet) -> Self {
        if let Some(classes) = &self.classes
            && classes.iter().all(|class| sample.has_column(class))
        {
            self.columns = vec![classes.clone()];
        }
        self
    }

    /// The names of all its columns.
    pub fn header(&self) -> Vec<&str> {
        let all = [&self.id_column].into_iter().chain(self.columns.iter().flatten());
        all.map(String::as_str).collect()
    }

    /// Writes the scores of one decision for each target, with every bit.
    pub fn write<'a>(
        &self,
        path: &Path,
        ids: impl IntoIterator<Item = &'a str>,
        decisions: &[Decision],
    ) -> Result<()> {
        let cells = |(row, id): (usize, &str)| {
            let mut cells = vec![id.to_owned()];
            for (columns, decision) in self.columns.iter().zip(decisions) {
                let scores = decision.scores.as_ref().map_or(&[][..], |scores| scores.row(row));
                let last = &scores[scores.len().saturating_sub(columns.len())..];
                cells.extend(last.iter().map(|score| format!("{score:?}")));
            }
            cells
        };
        write_csv(path, &self.header(), ids.into_iter().enumerate().map(cells))
    }

    /// Reads the ids, and one decision for each target, with the columns in either form.
    pub fn read(self, path: &Path) -> Result<(Vec<String>, Vec<Decision>)> {
        let sheet = Sheet::read(path, &[&self.id_column])?;
        let Self { id_column, columns, .. } = self.like(&sheet);
        let decide = |columns: &Vec<String>| {
            let scores = sheet.numbers(columns)?;
            let classes = match scores.columns() {
                1 => scores.values().iter().map(|&second| u32::from(second > 0.5)).collect(),
                _ => scores.argmax(),
            };
            Ok(Decision { classes, scores: Some(scores) })
        };
        Ok((sheet.ids(&id_column)?, columns.iter().map(decide).collect::<Result<_>>()?))
    }
}

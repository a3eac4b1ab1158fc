//! The test files, and writing their blend.

use std::path::Path;

use anyhow::Result;
use host_blend::Opinions;
use host_tables::{Decision, Metric, write_csv};

use super::labels::Labels;
use super::predictions::{Predictions, align};
use crate::files;

/// Rows in the order of the first test file.
pub struct Submission<'a> {
    pub opinions: Opinions,
    ids: Vec<String>,
    labels: Labels<'a>,
}

impl<'a> Submission<'a> {
    pub fn join(tests: &[Predictions], labels: Labels<'a>) -> host_tables::Result<Self> {
        let ids = tests[0].ids.clone();
        Ok(Self { opinions: align(tests, &ids)?, ids, labels })
    }

    /// Writes what the metric reads: classes or probabilities.
    pub fn write(&self, path: &Path, decision: &Decision, metric: Metric) -> Result<()> {
        let Self { ids, labels, .. } = self;
        let scores = decision.scores.as_ref().filter(|_| metric.needs_scores());
        let mut header = vec![labels.id_column.clone()];
        let (label, classes) = (&labels.column, self.opinions.classes());
        let is_binary = classes == 2;
        if scores.is_none() || is_binary {
            header.push(label.clone());
        } else {
            header.extend((0..classes).map(|class| format!("{label}_{}", labels.name_of(class))));
        }
        let cells = |row: usize| {
            let mut cells = vec![ids[row].clone()];
            match scores.map(|scores| &scores.row(row)[usize::from(is_binary)..]) {
                Some(scores) => cells.extend(scores.iter().map(|score| format!("{score:?}"))),
                None => cells.push(labels.name_of(decision.classes[row] as usize)),
            }
            cells
        };
        let header: Vec<&str> = header.iter().map(String::as_str).collect();
        files::make_parent(path)?;
        Ok(write_csv(path, &header, (0..ids.len()).map(cells))?)
    }
}

//! The test files, and writing their blend.

use std::path::Path;

use anyhow::Result;
use host_blend::Opinions;
use host_tables::{Decision, Ids, Sheet, write_csv};

use super::Options;
use super::labels::Labels;
use super::lineup::Lineup;
use super::predictions::Reader;
use crate::destination;

/// Rows in the order of the first test file.
pub struct Submission {
    pub opinions: Opinions,
    ids: Ids,
    header: Vec<String>,
    cells: Cells,
}

/// What the metric reads.
enum Cells {
    /// Each class as the labels write it.
    Class(Vec<String>),
    /// Those of the classes from this one on. Of two, only the second's is written.
    Probabilities(usize),
}

impl Submission {
    /// `None` without test files.
    pub fn read(
        options: &Options,
        reader: &mut Reader,
        labels: &Labels,
    ) -> host_tables::Result<Option<Self>> {
        let Some((first, others)) = options.tests.split_first() else { return Ok(None) };
        let first = reader.read(first)?;
        let order: Vec<usize> = (0..first.roll.ids.len()).collect();
        let Lineup { ids, opinions, .. } = Lineup::read(first, &order, others, reader)?;

        let (label, classes) = (&labels.column, opinions.classes());
        let names = (0..classes).map(|class| labels.name_of(class));
        let (columns, cells) = match (options.metric.needs_scores(), classes) {
            (false, _) => (vec![label.clone()], Cells::Class(names.collect())),
            (true, 2) => (vec![label.clone()], Cells::Probabilities(1)),
            (true, _) => {
                (names.map(|name| format!("{label}_{name}")).collect(), Cells::Probabilities(0))
            }
        };
        let header = [vec![labels.id_column.clone()], columns].concat();
        Ok(Some(Self { opinions, ids, header, cells }))
    }

    /// Refuses to replace anything but a table of the same columns and ids.
    pub fn check_destination(&self, out: &Path) -> Result<()> {
        let has_the_ids = |ids: Ids| {
            ids.len() == self.ids.len() && ids.rows_in(&self.ids).all(|row| row.is_some())
        };
        let is_alike = |sheet: Sheet| {
            sheet.headers() == self.header
                && sheet.packed_ids(&self.header[0]).is_ok_and(has_the_ids)
        };
        let is_one = |file: &Path| Sheet::read(file, &[]).is_ok_and(is_alike);
        destination::check(out, "--out", "table of these test rows and columns", is_one).map(drop)
    }

    pub fn write(&self, path: &Path, decision: &Decision) -> Result<()> {
        let cells = |(row, id): (usize, &str)| {
            let mut cells = vec![id.to_owned()];
            match &self.cells {
                Cells::Class(names) => cells.push(names[decision.classes[row] as usize].clone()),
                Cells::Probabilities(first) => {
                    let scores = decision.scores.iter().flat_map(|it| &it.row(row)[*first..]);
                    cells.extend(scores.map(|score| format!("{score:?}")));
                }
            }
            cells
        };
        let header: Vec<&str> = self.header.iter().map(String::as_str).collect();
        Ok(write_csv(path, &header, self.ids.iter().enumerate().map(cells))?)
    }
}

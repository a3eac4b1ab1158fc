//! The test files, and writing their blend.

use std::path::Path;

use anyhow::Result;
use host_blend::Opinions;
use host_tables::{Decision, Ids, LabelSheet, ProbabilitySheet, Sheet, Target, write_csv};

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
    Probabilities(ProbabilitySheet),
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
        let id_column = labels.id_column.clone();
        let (header, cells) = if options.metric.needs_scores() {
            let targets = vec![Target { name: label.clone(), classes }];
            let layout = LabelSheet { file: String::new(), id_column, targets };
            let names = [(label.clone(), names.collect())].into_iter().collect();
            let sheet = ProbabilitySheet::of(&layout, &names);
            (sheet.header().into_iter().map(str::to_owned).collect(), Cells::Probabilities(sheet))
        } else {
            (vec![id_column, label.clone()], Cells::Class(names.collect()))
        };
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
        Ok(match &self.cells {
            Cells::Probabilities(sheet) => {
                sheet.write(path, self.ids.iter(), std::slice::from_ref(decision))
            }
            Cells::Class(names) => {
                let cells =
                    |(id, &class): (&str, &u32)| vec![id.into(), names[class as usize].clone()];
                let header: Vec<&str> = self.header.iter().map(String::as_str).collect();
                write_csv(path, &header, self.ids.iter().zip(&decision.classes).map(cells))
            }
        }?)
    }
}

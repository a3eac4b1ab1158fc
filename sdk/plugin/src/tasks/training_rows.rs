//! The file that lists all that a network trains on.

use std::path::Path;

use host_tables::{Sheet, write_csv};

use crate::data::{Sample, Set};
use crate::engine::Row;
use crate::{Failure, Result};

/// The labels follow, one column for each target.
const HEADER: [&str; 5] = ["set", "row", "id", "origin", "sometimes"];
const ANY: usize = u32::MAX as usize;

/// A row, and where its label comes from.
pub type Chosen = (Row, &'static str);

pub fn write(path: &Path, rows: &[Chosen], sets: &[Set]) -> Result<()> {
    let targets = rows.first().map_or(0, |(row, _)| row.labels.len());
    let labels: Vec<_> = (0..targets).map(|target| format!("label_{target}")).collect();
    let header: Vec<&str> = HEADER.into_iter().chain(labels.iter().map(String::as_str)).collect();
    let cells = |(Row { sample, labels, sometimes }, origin): &Chosen| {
        let (set, sometimes) =
            (&sets[sample.set], sometimes.map(|it| it.to_string()).unwrap_or_default());
        let known = [
            set.name.clone(),
            sample.row.to_string(),
            set.ids[sample.row].clone(),
            (*origin).to_owned(),
            sometimes,
        ];
        known.into_iter().chain(labels.iter().map(u32::to_string)).collect()
    };
    write_csv(path, &header, rows.iter().map(cells)).map_err(Failure::task)
}

/// `sets` are the names that a sample's `set` counts in.
pub fn read(path: &Path, sets: &[String]) -> Result<Vec<Row>> {
    let sheet = Sheet::read(path, &HEADER)?;
    let row = |cells: host_tables::Row<'_>| {
        let set = sets.iter().position(|name| name == cells.text(0));
        let set = set.ok_or_else(|| Failure::task(format!("{}: an unknown set", cells.place())))?;
        let labels = (HEADER.len()..sheet.headers().len()).map(|column| cells.label(column, ANY));
        Ok(Row {
            sample: Sample { set, row: cells.label(1, ANY)? as usize },
            labels: labels.collect::<Result<_, _>>()?,
            sometimes: cells.label(4, ANY).ok(),
        })
    };
    sheet.rows().map(row).collect()
}

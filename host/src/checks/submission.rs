//! Whether a demo's submission is laid out like its sample.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use csv::StringRecord;
use host_tables::ProbabilitySheet;

use super::{Check, Demo, parting};
use crate::root::Root;

impl Demo {
    /// Whether the submission has the header and the row names of `sample` in the demo's data.
    pub fn submits(&self, sample: &str) -> Check {
        let check = || {
            let file = self.answer["submission"].as_str().context("the run names no submission")?;
            let own = rows(Path::new(file)).context("the submission is no valid CSV")?;
            let root = Root::find(Some(&self.runs.root("first")))?;
            let (data, record) = parting::only_run(&root.folder)?;
            let (data, sheet) =
                (root.store.location(data), record.report(&root.store)?.probability_sheet());
            let sample = data.context("the demo's data is gone")?.join(sample);
            let sample = sample.is_file().then(|| rows(&sample)).transpose()?;
            let header = sheet.as_ref().map(ProbabilitySheet::header);
            Ok(Check::new(true, compare(&own, sample.as_deref(), header.as_deref())?))
        };
        Check::of(check())
    }
}

/// The header too. Rows of unequal lengths are an error.
fn rows(file: &Path) -> Result<Vec<StringRecord>> {
    let reader = csv::ReaderBuilder::new().has_headers(false).from_path(file)?;
    Ok(reader.into_records().collect::<Result<_, _>>()?)
}

/// `probabilities` is the header that the metric asks for, if it reads them.
fn compare(
    own: &[StringRecord],
    sample: Option<&[StringRecord]>,
    probabilities: Option<&[&str]>,
) -> Result<String> {
    let rows = own.len().saturating_sub(1);
    ensure!(rows > 0, "the submission has no rows; the demo's data needs test images");
    let Some(sample @ [header, ..]) = sample else {
        return Ok(format!(
            "it has {rows} rows; the demo's data has no sample to compare them with"
        ));
    };
    let joined = |row: &StringRecord| row.iter().collect::<Vec<_>>().join(",");
    let (columns, wanted) = (joined(&own[0]), joined(header));
    // A generated sample has a column for each target, whatever the metric.
    let is_spread = columns != wanted && probabilities.is_some_and(|header| own[0] == *header);
    ensure!(
        columns == wanted || is_spread,
        "its columns are `{columns}`, and the sample's are `{wanted}`"
    );
    ensure!(own.len() == sample.len(), "it has {rows} rows, and the sample {}", sample.len() - 1);
    for (line, (row, wanted)) in (1..).zip(own.iter().zip(sample)) {
        let (id, wanted) = (&row[0], &wanted[0]);
        ensure!(id == wanted, "its line {line} is for `{id}`, and the sample's for `{wanted}`");
    }
    let columns = if is_spread { "each class's probability" } else { "the sample's columns" };
    Ok(format!("it has {columns}, and the sample's {rows} rows"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_departure_from_the_sample_is_named() {
        let sheet = |text: &str| -> Vec<StringRecord> {
            text.split(' ').map(|row| row.split(',').collect()).collect()
        };
        let sample = sheet("id,label a,0 b,0");
        let against = |own| compare(&sheet(own), Some(&sample), None);
        assert!(against("id,label a,3 b,1").is_ok());
        let (spread, header) = ("id,p_0,p_1,p_2 a,1,0,0 b,0,1,0", ["id", "p_0", "p_1", "p_2"]);
        assert!(
            compare(&sheet(spread), Some(&sample), Some(&header)).unwrap().contains("probability")
        );
        for (own, words) in [
            ("id,class a,3 b,1", "`id,class`"),
            (spread, "`id,p_0,p_1,p_2`"),
            ("id,label a,3", "1 rows, and the sample 2"),
            ("id,label b,3 a,1", "line 2 is for `b`"),
            ("id,label", "no rows"),
        ] {
            assert!(against(own).unwrap_err().to_string().contains(words), "{own}");
        }
    }
}

//! Whether a demo's submission is laid out like its sample.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use csv::StringRecord;
use host_abi::Digest;
use serde::Deserialize;

use super::{Check, Demo};
use crate::root::Root;

impl Demo {
    /// Whether the submission has the header and the row names of `sample` in the demo's data.
    pub fn submits(&self, sample: &str) -> Check {
        let check = || {
            let file = self.answer["submission"].as_str().context("the run names no submission")?;
            let own = rows(Path::new(file)).context("the submission is no valid CSV")?;
            let root = Root::find(Some(&self.runs.root("first")))?;
            let data = root.store.location(Digest::deserialize(&self.answer["data"])?);
            let sample = data.context("the demo's data is gone")?.join(sample);
            let sample = sample.is_file().then(|| rows(&sample)).transpose()?;
            Ok(Check::new(true, compare(&own, sample.as_deref())?))
        };
        Check::of(check())
    }
}

/// The header too. Rows of unequal lengths are an error.
fn rows(file: &Path) -> Result<Vec<StringRecord>> {
    let reader = csv::ReaderBuilder::new().has_headers(false).from_path(file)?;
    Ok(reader.into_records().collect::<Result<_, _>>()?)
}

fn compare(own: &[StringRecord], sample: Option<&[StringRecord]>) -> Result<String> {
    let rows = own.len().saturating_sub(1);
    ensure!(rows > 0, "the submission has no rows; the demo's data needs test images");
    let Some(sample @ [header, ..]) = sample else {
        return Ok(format!(
            "it has {rows} rows; the demo's data has no sample to compare them with"
        ));
    };
    let joined = |row: &StringRecord| row.iter().collect::<Vec<_>>().join(",");
    let (columns, wanted) = (joined(&own[0]), joined(header));
    let is_alike = columns == wanted || by_target(&own[0], header) == *header;
    ensure!(is_alike, "its columns are `{columns}`, and the sample's are `{wanted}`");
    ensure!(own.len() == sample.len(), "it has {rows} rows, and the sample {}", sample.len() - 1);
    for (line, (row, wanted)) in (1..).zip(own.iter().zip(sample)) {
        let (id, wanted) = (&row[0], &wanted[0]);
        ensure!(id == wanted, "its line {line} is for `{id}`, and the sample's for `{wanted}`");
    }
    Ok(format!("it has the sample's columns and its {rows} rows"))
}

/// The columns, with each target's name in place of those of its probabilities, `TARGET_CLASS`.
fn by_target(own: &StringRecord, sample: &StringRecord) -> StringRecord {
    let is_of =
        |column: &str, target| column.strip_prefix(target).is_some_and(|it| it.starts_with('_'));
    let target = |column| sample.iter().find(|&target| is_of(column, target)).unwrap_or(column);
    let columns: Vec<_> = own.iter().collect();
    let runs = columns.chunk_by(|a, b| target(a) == target(b));
    runs.flat_map(|run| if run.len() > 2 { vec![target(run[0])] } else { run.to_vec() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_departure_from_the_sample_is_named() {
        let sheet = |text: &str| -> Vec<StringRecord> {
            text.split(' ').map(|row| row.split(',').collect()).collect()
        };
        let against = |own| compare(&sheet(own), Some(&sheet("id,label a,0 b,0")));
        assert!(against("id,label a,3 b,1").is_ok());
        assert!(against("id,label_0,label_1,label_2 a,1,0,0 b,0,1,0").is_ok());
        for (own, words) in [
            ("id,class a,3 b,1", "`id,class`"),
            ("id,label_0 a,3 b,1", "`id,label_0`"),
            ("id,label a,3", "1 rows, and the sample 2"),
            ("id,label b,3 a,1", "line 2 is for `b`"),
            ("id,label", "no rows"),
        ] {
            assert!(against(own).unwrap_err().to_string().contains(words), "{own}");
        }
    }
}

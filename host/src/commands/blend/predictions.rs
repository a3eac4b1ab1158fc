//! Reads files of probabilities.

use std::path::{Path, PathBuf};

use host_tables::{Error, MAX_FOLDS, Matrix, Problems, Result, Row};

use super::columns::Table;
use super::labels::Labels;
use super::roll::Roll;
use super::split::Split;

/// Allows for probabilities that were saved with few digits.
const SUM_TOLERANCE: f64 = 0.025;

pub struct Predictions {
    pub roll: Roll,
    pub probabilities: Matrix,
    pub folds: Split,
}

/// Reads files that must all have the same classes.
pub struct Reader<'a> {
    labels: &'a Labels<'a>,
    /// Each `--probability-columns`, and whether a file was read by it.
    lists: Vec<(&'a str, bool)>,
    /// The first file, and its number of classes.
    first: Option<(PathBuf, usize)>,
}

impl<'a> Reader<'a> {
    pub fn new(labels: &'a Labels, lists: &'a [String]) -> Self {
        let lists = lists.iter().map(|list| (list.as_str(), false)).collect();
        Self { labels, lists, first: None }
    }

    pub fn read(&mut self, path: &Path) -> Result<Predictions> {
        let table = Table::read(path, &[&self.labels.id_column])?;
        let id = match table.named(&self.labels.id_column) {
            Ok(id) => id,
            Err(absent) => table.id_column().ok().flatten().ok_or(absent)?,
        };
        let columns = self.columns(&table, id)?;
        tracing::debug!("{}: {id}; {}", path.display(), columns.join(", "));
        let (sheet, path) = (&table.sheet, path.to_owned());
        let (ids, lines) = (sheet.packed_ids(id)?, sheet.rows().map(|row| row.line()).collect());
        let probabilities = probabilities(&table, &columns)?;
        let own = probabilities.columns();
        let (first, classes) = self.first.get_or_insert_with(|| (path.clone(), own));
        if own != *classes {
            let first = first.display();
            let reason = format!("the header has {own} classes, and that of {first} has {classes}");
            return Err(table.refuse(&reason));
        }
        let folds = table.fold_column().map_or(Split::Unsaid, |column| {
            sheet.labels(column, MAX_FOLDS).map_or(Split::Unusable, Split::Said)
        });
        Ok(Predictions { roll: Roll { path, ids, lines }, probabilities, folds })
    }

    /// Refuses a list that no file was read by.
    pub fn finish(self) -> Result<()> {
        match self.lists.iter().find(|(_, is_used)| !is_used) {
            Some((list, _)) => {
                Err(Error::Invalid(format!("--probability-columns {list} fits no file")))
            }
            None => Ok(()),
        }
    }

    fn columns(&mut self, table: &Table, id: &str) -> Result<Vec<String>> {
        let Labels { column, class_names, .. } = self.labels;
        for (list, is_used) in &mut self.lists {
            if let Some(columns) = table.listed(list, class_names) {
                *is_used = true;
                return Ok(columns);
            }
        }
        table.probability_columns(id, column, class_names)
    }
}

fn probabilities(table: &Table, names: &[String]) -> Result<Matrix> {
    let columns = names.iter().map(|name| table.sheet.column(name));
    let columns: Vec<usize> = columns.collect::<Result<_>>()?;
    let (mut values, mut problems) = (Vec::new(), Problems::default());
    for row in table.sheet.rows() {
        problems.keep(read_row(row, names, &columns, &mut values));
    }
    problems.finish()?;
    Ok(Matrix::new(columns.len().max(2), values))
}

/// Adds the row to `values`. A lone column is the probability of the second of two classes.
fn read_row(row: Row, names: &[String], columns: &[usize], values: &mut Vec<f32>) -> Result<()> {
    let refuse = |reason: String| Err(Error::Invalid(format!("{}: {reason}", row.place())));
    let (is_lone, mut sum) = (columns.len() == 1, 0.0);
    for (name, &column) in names.iter().zip(columns) {
        let value = row.number(column)?;
        if !(0.0..=1.0).contains(&value) {
            return refuse(format!(
                "`{name}` is {value:?}; expected a probability from 0 to 1, not a logit or a class"
            ));
        }
        if is_lone {
            values.push((1.0 - value) as f32);
        }
        values.push(value as f32);
        sum += value;
    }
    if !is_lone && (sum - 1.0).abs() > SUM_TOLERANCE {
        let (first, last) = (&names[0], &names[names.len() - 1]);
        return refuse(format!(
            "`{first}` to `{last}` sum to {sum:.3}; expected probabilities that sum to 1"
        ));
    }
    Ok(())
}

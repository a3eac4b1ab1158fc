//! The one reader for label sheets and prediction files, as people save them.

mod delimited;
mod find;
mod grid;
mod header;
mod row;
mod workbook;
mod write;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use hashbrown::HashMap;

use self::grid::{Grid, MAX_BYTES, check_limit};
use self::header::{Header, folded, is_named};
pub use self::row::Row;
pub use self::write::write_csv;
use crate::error::quoted;
use crate::{Error, Ids, Matrix, Problems, Result};

/// A table of text with named columns. Cells become numbers only when asked to.
#[derive(Debug)]
pub struct Sheet {
    path: PathBuf,
    grid: Grid,
    /// A workbook has none.
    separator: Option<u8>,
    header_row: usize,
    headers: Vec<String>,
    /// Where in a row each named column is.
    positions: Vec<usize>,
    /// The columns of each [`folded`] name.
    by_name: HashMap<String, Vec<usize>>,
}

impl Sheet {
    /// Reads a CSV, `.xlsx` or `.xls` file, told apart by content.
    ///
    /// The header is the first row that has all the required columns and is no title, and the
    /// separator is the comma, semicolon or tab that reveals them.
    pub fn read(path: &Path, required_columns: &[&str]) -> Result<Self> {
        let bytes = read_bytes(path)?;
        let sheet = Self::parse(path, &bytes, required_columns);
        let sheet = sheet.map_err(|message| Error::in_file(path, message))?;
        sheet.check_widths()?;
        Ok(sheet)
    }

    /// What a folder calls the sheet `file`: `train.csv` may have been saved as `Train.xlsx`.
    ///
    /// It is `file` itself if that is there, or if nothing like it is. Two namesakes are refused.
    pub fn saved_as(folder: &Path, file: &str) -> Result<String> {
        find::saved_as(folder, file)
    }

    /// The columns' names, trimmed. Columns without one, such as a pandas index, are left out.
    pub fn headers(&self) -> &[String] {
        &self.headers
    }

    /// Whether [`Sheet::column`] would find the name.
    pub fn has_column(&self, name: &str) -> bool {
        !self.columns_named(name).is_empty()
    }

    /// The index in [`Sheet::headers`] of the one column with this name, in any case.
    pub fn column(&self, name: &str) -> Result<usize> {
        let line = self.grid.line(self.header_row);
        let message = match *self.columns_named(name) {
            [column] => return Ok(column),
            [] => header::lacks([name].into_iter(), line, self.grid.cells(self.header_row)),
            _ => format!("line {line} has two columns named `{name}`; rename or remove one"),
        };
        Err(Error::in_file(&self.path, message))
    }

    /// The rows below the header that have something in a named column.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let rows = (self.header_row + 1..self.grid.rows()).map(|index| Row { sheet: self, index });
        rows.filter(|row| (0..self.headers.len()).any(|column| !row.text(column).is_empty()))
    }

    /// A column's cells as written.
    pub fn texts(&self, name: &str) -> Result<Vec<String>> {
        let column = self.column(name)?;
        Ok(self.rows().map(|row| row.text(column).to_owned()).collect())
    }

    /// A column of ids as written. Empty and repeated ones are refused.
    pub fn ids(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.packed_ids(name)?.to_vec())
    }

    /// [`Sheet::ids`] in a form that can be searched.
    pub fn packed_ids(&self, name: &str) -> Result<Ids> {
        let column = self.column(name)?;
        let ids: Ids = self.rows().map(|row| row.text(column)).collect();
        if !ids.has_repeats() && ids.row_of("").is_none() {
            return Ok(ids);
        }
        let lines: Vec<u32> = self.rows().map(|row| row.line()).collect();
        let mut problems = Problems::default();
        for (row, id) in self.rows().zip(ids.iter()) {
            let first = ids.row_of(id).map_or(0, |first| lines[first]);
            if id.is_empty() {
                problems.push(row.refuse(column, "an id"));
            } else if first != row.line() {
                let (place, id) = (row.place(), quoted(id));
                problems.push(format_args!(
                    "{place}: the id {id} is also on line {first}; keep one of the rows"
                ));
            }
        }
        Err(Error::Problems(problems))
    }

    /// One or more columns of finite numbers.
    pub(crate) fn numbers(&self, names: &[String]) -> Result<Matrix> {
        let columns = names.iter().map(|name| self.column(name)).collect::<Result<Vec<_>>>()?;
        let cells = self.rows().flat_map(|row| columns.iter().map(move |&at| row.finite(at)));
        Ok(Matrix::new(columns.len(), cells.collect::<Result<_>>()?))
    }

    /// A column of the classes `0..classes`. Anything else is refused.
    pub fn labels(&self, name: &str, classes: usize) -> Result<Vec<u32>> {
        let column = self.column(name)?;
        let mut problems = Problems::default();
        let labels = self.rows().map(|row| row.label(column, classes));
        let labels = labels.filter_map(|label| problems.keep(label)).collect();
        problems.finish().map(|()| labels)
    }

    /// A column of class names, as their places in `names`. Anything else is refused.
    pub fn named_labels(&self, name: &str, names: &[String]) -> Result<Vec<u32>> {
        let column = self.column(name)?;
        let classes: HashMap<&str, u32> = names.iter().map(String::as_str).zip(0..).collect();
        let mut problems = Problems::default();
        let label = |row: Row<'_>| {
            let unknown = || {
                row.refuse(
                    column,
                    format_args!("one of the {} classes that the recipe names", names.len()),
                )
            };
            problems.keep(classes.get(row.text(column)).copied().ok_or_else(unknown))
        };
        let labels = self.rows().filter_map(label).collect();
        problems.finish().map(|()| labels)
    }

    fn parse(path: &Path, bytes: &[u8], required: &[&str]) -> Result<Self, String> {
        let (grid, separator) = if workbook::is_workbook(bytes) {
            (workbook::read(bytes, required)?, None)
        } else {
            let (grid, separator) = delimited::read(bytes, required)?;
            (grid, Some(separator))
        };
        let header_row = Header::require(&grid, required)?;
        let cells = grid.cells(header_row).enumerate();
        let named = cells.filter(|(_, name)| is_named(name));
        let (positions, headers): (_, Vec<_>) =
            named.map(|(at, name)| (at, name.to_owned())).unzip();
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (column, name) in headers.iter().enumerate() {
            by_name.entry(folded(name)).or_default().push(column);
        }
        Ok(Self { path: path.to_owned(), grid, separator, header_row, headers, positions, by_name })
    }

    /// In a text file, a cell past the header's end means that a separator has shifted the row.
    fn check_widths(&self) -> Result<()> {
        if self.separator.is_none() {
            return Ok(());
        }
        let width = self.grid.width(self.header_row);
        let mut problems = Problems::default();
        for row in self.rows() {
            let cells = self.grid.width(row.index);
            if (width..cells).any(|position| !self.grid.cell(row.index, position).is_empty()) {
                problems.push(format_args!(
                    "{}: {cells} cells under a header of {width}; quote cells that hold the separator",
                    row.place()
                ));
            }
        }
        problems.finish()
    }

    fn columns_named(&self, name: &str) -> &[usize] {
        self.by_name.get(&folded(name)).map_or(&[], Vec::as_slice)
    }
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |cause: io::Error| Error::Read { path: path.to_owned(), cause };
    let check = |size| check_limit(size, MAX_BYTES, "bytes").map_err(|e| Error::in_file(path, e));
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len() as usize;
    check(size)?;
    // A pipe has no size to check beforehand.
    let mut bytes = Vec::with_capacity(size);
    let mut capped = file.take(MAX_BYTES as u64 + 1);
    check(capped.read_to_end(&mut bytes).map_err(unreadable)?)?;
    Ok(bytes)
}

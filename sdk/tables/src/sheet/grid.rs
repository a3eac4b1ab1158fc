//! The cells of a file, packed into one string, and the limits on their number.

/// The most bytes in a text file, or in a workbook once unpacked. Offsets then fit in `u32`.
pub(super) const MAX_BYTES: usize = 2 << 30;
const MAX_ROWS: usize = 20_000_000;
const MAX_CELLS: usize = 250_000_000;

/// Rows of trimmed cells. Rows may differ in length, and blank ones are left out.
#[derive(Debug)]
pub(super) struct Grid {
    text: String,
    /// Cell `i` is `text[cell_bounds[i]..cell_bounds[i + 1]]`.
    cell_bounds: Vec<u32>,
    /// Row `i` has the cells `row_bounds[i]..row_bounds[i + 1]`.
    row_bounds: Vec<u32>,
    lines: Vec<u32>,
}

impl Grid {
    pub fn new() -> Self {
        Self { text: String::new(), cell_bounds: vec![0], row_bounds: vec![0], lines: Vec::new() }
    }

    pub fn push_row<'a>(
        &mut self,
        line: u32,
        cells: impl IntoIterator<Item = &'a str>,
    ) -> Result<(), String> {
        let (text_before, cells_before) = (self.text.len(), self.cell_bounds.len());
        for cell in cells {
            self.text.push_str(cell.trim());
            self.cell_bounds.push(self.text.len() as u32);
            check_limit(self.text.len(), MAX_BYTES, "bytes")?;
            check_limit(self.cell_bounds.len() - 1, MAX_CELLS, "cells")?;
        }
        if self.text.len() == text_before {
            self.cell_bounds.truncate(cells_before);
        } else {
            self.row_bounds.push(self.cell_bounds.len() as u32 - 1);
            self.lines.push(line);
        }
        check_limit(self.rows(), MAX_ROWS, "rows")
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// Where the row starts in its file, counted from 1.
    pub fn line(&self, row: usize) -> u32 {
        self.lines[row]
    }

    pub fn width(&self, row: usize) -> usize {
        (self.row_bounds[row + 1] - self.row_bounds[row]) as usize
    }

    /// A cell's text, which is empty past the end of its row.
    pub fn cell(&self, row: usize, position: usize) -> &str {
        if position >= self.width(row) {
            return "";
        }
        let cell = self.row_bounds[row] as usize + position;
        &self.text[self.cell_bounds[cell] as usize..self.cell_bounds[cell + 1] as usize]
    }

    pub fn cells(&self, row: usize) -> impl Iterator<Item = &str> {
        (0..self.width(row)).map(move |position| self.cell(row, position))
    }
}

pub(super) fn check_limit(count: usize, limit: usize, unit: &str) -> Result<(), String> {
    if count > limit {
        return Err(format!(
            "a sheet may hold at most {limit} {unit}; remove the rows or columns that are not needed"
        ));
    }
    Ok(())
}

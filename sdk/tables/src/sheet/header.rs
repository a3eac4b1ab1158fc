//! Finds the row that names the columns.

use hashbrown::HashSet;

use super::grid::Grid;
use crate::error::quoted;

/// How many filled rows, titles and notes included, are searched for the header.
pub(super) const SEARCHED_ROWS: usize = 50;

/// The row that comes closest to being the header.
#[derive(Debug, Clone, Copy)]
pub(super) struct Header {
    pub row: usize,
    /// How many required columns the row lacks.
    pub missing: usize,
}

impl Header {
    /// The first row that lacks the fewest required columns, and is no title. A blank grid has none.
    pub fn find(grid: &Grid, required: &[&str]) -> Option<Self> {
        let rows = (0..grid.rows().min(SEARCHED_ROWS))
            .map(|row| Self { row, missing: absent(grid, row, required).count() });
        rows.min_by_key(|header| (header.missing, is_title(grid, header.row)))
    }

    /// The header's row, or a message that says what the sheet has instead.
    pub fn require(grid: &Grid, required: &[&str]) -> Result<usize, String> {
        let Self { row, missing } = Self::find(grid, required).ok_or("the file is empty")?;
        if missing == 0 {
            return Ok(row);
        }
        let absent = absent(grid, row, required);
        Err(lacks(absent, grid.line(row), grid.cells(row)))
    }
}

/// One cell above a wider table, and not to the right of its first column: pandas writes a series
/// with a name over the second column only.
fn is_title(grid: &Grid, row: usize) -> bool {
    let filled = |row| grid.cells(row).zip(0_usize..).filter(|(cell, _)| !cell.is_empty());
    let ends = |row| (filled(row).next().map(|it| it.1), filled(row).last().map(|it| it.1));
    let (own, last) = ends(row);
    let mut below = (row + 1..grid.rows().min(SEARCHED_ROWS)).map(ends);
    own == last && below.find(|(first, last)| first != last).is_some_and(|(first, _)| own <= first)
}

fn absent<'a>(grid: &Grid, row: usize, required: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let present: HashSet<String> = grid.cells(row).map(folded).collect();
    required.iter().copied().filter(move |name| !present.contains(&folded(name)))
}

/// Case does not matter in a column's name, and a space or a hyphen is as good as an underscore.
pub(super) fn folded(name: &str) -> String {
    let letters = name.trim().chars().flat_map(char::to_lowercase);
    letters.map(|c| if c == '-' || c.is_whitespace() { '_' } else { c }).collect()
}

/// pandas writes its index under an empty name, and under `Unnamed: 0` when it is saved again.
pub(super) fn is_named(header: &str) -> bool {
    !header.is_empty() && !header.starts_with("Unnamed: ")
}

/// The message for columns that a header does not have.
pub(super) fn lacks<'a, 'b>(
    wanted: impl Iterator<Item = &'a str>,
    line: u32,
    found: impl Iterator<Item = &'b str>,
) -> String {
    let wanted: Vec<_> = wanted.map(quoted).collect();
    let mut found = found.filter(|name| is_named(name)).map(quoted);
    let shown: Vec<_> = found.by_ref().take(12).collect();
    format!(
        "no column is named {}; line {line} has {}{}. The sheet needs a header row with the names that \
         the recipe or the options give",
        wanted.join(" or "),
        shown.join(", "),
        if found.next().is_some() { ", ..." } else { "" },
    )
}

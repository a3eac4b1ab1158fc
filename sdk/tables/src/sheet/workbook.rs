//! Reads Excel workbooks.

use std::error::Error;
use std::io::Cursor;

use calamine::{Data, Reader, Xls, Xlsx};

use super::grid::{Grid, MAX_BYTES, check_limit};
use super::header::Header;
use crate::error::quoted;

const XLSX_SIGNATURE: &[u8] = b"PK\x03\x04";
const XLS_SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0";

type Worksheets = Result<Vec<(String, Grid)>, Box<dyn Error>>;

pub(super) fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(XLSX_SIGNATURE) || bytes.starts_with(XLS_SIGNATURE)
}

/// The cells of the worksheet that comes closest to having the required columns.
pub(super) fn read(bytes: &[u8], required: &[&str]) -> Result<Grid, String> {
    let worksheets =
        if bytes.starts_with(XLS_SIGNATURE) { read_xls(bytes) } else { read_xlsx(bytes) };
    let worksheets = worksheets.map_err(|cause| {
        format!("cannot be read as an Excel workbook ({cause}); save it as CSV")
    })?;
    let mut ranked: Vec<_> = worksheets
        .into_iter()
        .filter_map(|(name, grid)| Some((Header::find(&grid, required)?.missing, name, grid)))
        .collect();
    ranked.sort_by_key(|&(missing, ..)| missing);
    if let [(0, first, _), (0, second, _), ..] = ranked.as_slice() {
        let (first, second) = (quoted(first), quoted(second));
        return Err(format!(
            "the worksheets {first} and {second} could both be meant; keep only one"
        ));
    }
    let best = ranked.into_iter().next();
    Ok(best.map_or_else(Grid::new, |(.., grid)| grid))
}

fn read_xls(bytes: &[u8]) -> Worksheets {
    let mut worksheets = Vec::new();
    for (name, range) in Xls::new(Cursor::new(bytes))?.worksheets() {
        let (top, _) = range.start().unwrap_or_default();
        let mut grid = Grid::new();
        for (line, row) in (top + 1..).zip(range.rows()) {
            let cells: Vec<String> = row.iter().map(Data::to_string).collect();
            grid.push_row(line, cells.iter().map(String::as_str))?;
        }
        worksheets.push((name, grid));
    }
    Ok(worksheets)
}

/// Streams the cells: as a dense range, one stray cell in a far corner would cost gigabytes.
fn read_xlsx(bytes: &[u8]) -> Worksheets {
    let unpacked = zip::ZipArchive::new(Cursor::new(bytes))?.decompressed_size();
    let unpacked = usize::try_from(unpacked.unwrap_or_default()).unwrap_or(usize::MAX);
    check_limit(unpacked, MAX_BYTES, "bytes")?;

    let mut workbook = Xlsx::new(Cursor::new(bytes))?;
    let tabs = workbook.sheets_metadata().to_vec();
    let mut worksheets = Vec::new();
    for tab in tabs {
        if tab.typ != calamine::SheetType::WorkSheet {
            continue;
        }
        let mut reader = workbook.worksheet_cells_reader(&tab.name)?;
        let mut grid = Grid::new();
        let (mut line, mut cells) = (0, Vec::<String>::new());
        while let Some(cell) = reader.next_cell()? {
            let (row, column) = cell.get_position();
            if row.saturating_add(1) != line {
                grid.push_row(line, cells.iter().map(String::as_str))?;
                cells.clear();
                line = row.saturating_add(1);
            }
            let text = Data::from(cell.get_value().clone()).to_string();
            if !text.is_empty() {
                let column = column as usize;
                check_limit(column + 1, 16_384, "columns")?;
                cells.resize(cells.len().max(column + 1), String::new());
                cells[column] = text;
            }
        }
        grid.push_row(line, cells.iter().map(String::as_str))?;
        worksheets.push((tab.name, grid));
    }
    Ok(worksheets)
}

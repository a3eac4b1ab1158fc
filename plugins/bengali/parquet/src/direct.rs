//! Decodes plain and dictionary pages straight to bytes.
//!
//! The library's reader first makes a level and a 32-bit or 64-bit integer of each value.
//! Here `None` always means "leave it to that reader": for another encoding, a null, a value that
//! is no byte, or damage.

use parquet::basic::{Encoding, Type};
use parquet::column::page::{Page, PageReader};
use parquet::schema::types::ColumnDescriptor;

use crate::dictionary::Dictionary;
use crate::{MAX_ROWS, hybrid};

/// Fills `out` with the column's values from the row `start` on.
pub fn decode(
    pages: &mut impl PageReader,
    column: &ColumnDescriptor,
    start: usize,
    mut out: &mut [u8],
) -> Option<()> {
    let mut skip = start;
    let mut dictionary = None;
    let mut unpacked = Vec::new();
    while !out.is_empty() {
        let next = pages.peek_next_page().ok()??;
        if next.is_dict {
            let page = pages.get_next_page().ok()??;
            let fill = |entries: &mut [u8]| plain(page.buffer(), column, 0, entries);
            dictionary = Some(Dictionary::new(page.num_values() as usize, fill)?);
            continue;
        }
        let rows = next.num_levels.filter(|&rows| rows <= MAX_ROWS)?;
        if rows <= skip {
            pages.skip_next_page().ok()?;
            skip -= rows;
            continue;
        }
        let page = pages.get_next_page().ok()??;
        let wanted = out.split_off_mut(..out.len().min(rows - skip))?;
        unpacked.resize(skip + wanted.len(), 0);
        let values = values_without_nulls(&page, column, &mut unpacked)?;
        match page.encoding() {
            Encoding::PLAIN => plain(values, column, skip, wanted)?,
            Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY => {
                let (&bits, indices) = values.split_first()?;
                hybrid::decode(indices, bits, &mut unpacked)?;
                dictionary.as_ref()?.look_up(&unpacked[skip..], wanted)?;
            }
            _ => return None,
        }
        skip = 0;
    }
    Some(())
}

/// A data page's encoded values, if none of its first `levels.len()` rows is null.
fn values_without_nulls<'a>(
    page: &'a Page,
    column: &ColumnDescriptor,
    levels: &mut [u8],
) -> Option<&'a [u8]> {
    match page {
        Page::DataPage { buf, .. } if column.max_def_level() == 0 => Some(buf),
        Page::DataPage { buf, def_level_encoding: Encoding::RLE, .. } => {
            let (length, rest) = buf.split_first_chunk()?;
            let (encoded, values) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            hybrid::decode(encoded, 1, levels)?;
            (!levels.contains(&0)).then_some(values)
        }
        Page::DataPageV2 {
            buf, num_nulls: 0, rep_levels_byte_len: 0, def_levels_byte_len, ..
        } => buf.get(*def_levels_byte_len as usize..),
        _ => None,
    }
}

fn plain(values: &[u8], column: &ColumnDescriptor, skip: usize, out: &mut [u8]) -> Option<()> {
    match column.physical_type() {
        Type::INT32 => narrow(values, u32::from_le_bytes, skip, out),
        _ => narrow(values, u64::from_le_bytes, skip, out),
    }
}

fn narrow<const SIZE: usize, T: Into<u64>>(
    values: &[u8],
    parse: impl Fn([u8; SIZE]) -> T,
    skip: usize,
    out: &mut [u8],
) -> Option<()> {
    let values = values.as_chunks().0.get(skip..skip + out.len())?;
    // One check at the end lets the loop be vectorized. A negative value has its high bits set.
    let mut all_bits = 0;
    for (pixel, &bytes) in out.iter_mut().zip(values) {
        let value: u64 = parse(bytes).into();
        all_bits |= value;
        *pixel = value as u8;
    }
    (all_bits <= 255).then_some(())
}

//! Reads the values that one column has in one row group.

use std::ops::Range;
use std::sync::Arc;

use parquet::basic::{SortOrder, Type};
use parquet::column::page::PageReader;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{ByteArrayType, DataType, Int32Type, Int64Type};
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use crate::direct;
use crate::error::{Cell, Problem, ensure, guarded};
use crate::footer::RowGroup;
use crate::source::Source;

type Pages = SerializedPageReader<Source>;

/// A column of a row group. Its methods count rows from the group's first.
pub struct Chunk<'a> {
    source: &'a Arc<Source>,
    group: &'a RowGroup,
    metadata: &'a ColumnChunkMetaData,
}

impl<'a> Chunk<'a> {
    pub fn new(source: &'a Arc<Source>, group: &'a RowGroup, column: usize) -> Self {
        let metadata = group.metadata.column(column);
        Self { source, group, metadata }
    }

    pub fn rows(&self) -> usize {
        self.group.rows.len()
    }

    /// The end of the first page that ends at `row` or later, or else the end of the chunk.
    pub fn page_end_from(&self, row: usize) -> Result<usize, Problem> {
        self.decode(|mut pages| {
            let mut end = 0;
            while end < row {
                let Some(page) = pages.peek_next_page()? else {
                    return Ok(self.rows());
                };
                end = end.saturating_add(page.num_levels.unwrap_or(0));
                pages.skip_next_page()?;
            }
            Ok(end.min(self.rows()))
        })
    }

    pub fn ids(&self, rows: Range<usize>) -> Result<Vec<String>, Problem> {
        let values = self.values::<ByteArrayType>(rows.clone())?;
        let ids = values.iter().zip(rows).map(|(bytes, row)| {
            String::from_utf8(bytes.data().to_vec()).map_err(|_| Problem::NotUtf8(self.cell(row)))
        });
        ids.collect()
    }

    /// Fills `out` with the values from the row `start` on.
    pub fn pixels(&self, start: usize, out: &mut [u8]) -> Result<(), Problem> {
        let column = self.metadata.column_descr();
        let decoded =
            self.decode(|mut pages| Ok(direct::decode(&mut pages, column, start, out)))?;
        if decoded.is_some() {
            return Ok(());
        }
        // The library's reader knows every encoding, and finds the exact place of a fault.
        let unsigned = column.sort_order() == SortOrder::UNSIGNED;
        match (column.physical_type(), unsigned) {
            (Type::INT32, true) => {
                self.narrow::<Int32Type>(start, out, |v| v.cast_unsigned().into())
            }
            (Type::INT32, false) => self.narrow::<Int32Type>(start, out, i128::from),
            (_, true) => self.narrow::<Int64Type>(start, out, |v| v.cast_unsigned().into()),
            (_, false) => self.narrow::<Int64Type>(start, out, i128::from),
        }
    }

    fn narrow<T: DataType>(
        &self,
        start: usize,
        out: &mut [u8],
        meaning: impl Fn(T::T) -> i128,
    ) -> Result<(), Problem> {
        let values = self.values::<T>(start..start + out.len())?;
        for ((pixel, value), row) in out.iter_mut().zip(values).zip(start..) {
            let value = meaning(value);
            *pixel = u8::try_from(value).map_err(|_| Problem::OutOfRange(self.cell(row), value))?;
        }
        Ok(())
    }

    /// One value for each of the rows.
    fn values<T: DataType>(&self, rows: Range<usize>) -> Result<Vec<T::T>, Problem> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        self.decode(|pages| {
            let column = self.metadata.column_descr_ptr();
            let mut reader = ColumnReaderImpl::<T>::new(column, Box::new(pages));
            reader.skip_records(rows.start)?;
            let (count, ..) =
                reader.read_records(rows.len(), Some(&mut levels), None, &mut values)?;
            ensure(count == rows.len(), "it has too few values")
        })?;
        match levels.iter().position(|&level| level != 1) {
            Some(offset) => Err(Problem::Null(self.cell(rows.start + offset))),
            None => Ok(values),
        }
    }

    /// Runs `work` on the chunk's pages, from the first, and reports its failure as damage.
    fn decode<T>(&self, work: impl FnOnce(Pages) -> Result<T>) -> Result<T, Problem> {
        let open = || Pages::new(Arc::clone(self.source), self.metadata, self.rows(), None);
        guarded(|| work(open()?)).map_err(|cause| {
            let Cell { column, row } = self.cell(0);
            let place = format!("column `{column}` of the row group that starts at row {row}");
            Problem::damaged(place, &cause)
        })
    }

    fn cell(&self, row: usize) -> Cell {
        let column = self.metadata.column_descr().name().to_owned();
        Cell { column, row: self.group.rows.start + row }
    }
}

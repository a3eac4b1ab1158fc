//! The file's footer, decoded one row group at a time.
//!
//! With 32,333 columns, each row group's description decodes to 13 MB. The `parquet` crate decodes
//! them all at once, which takes gigabytes if the groups are small. So each is cut out here, and
//! given to the crate as the footer of a file with that one group.

use std::io::{Read, Take};
use std::ops::Range;

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{
    ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy, RowGroupMetaData,
};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor};

use crate::MAX_ROWS;
use crate::error::{Problem, ensure, guarded};
use crate::source::{Source, Stream};
use crate::thrift::{I32, I64, LIST, STOP, STRUCT, Walker, header};

const MAGIC: &[u8] = b"PAR1";
/// The footer's length and the magic bytes.
const TAIL_BYTES: u64 = 8;
const ROWS_FIELD: i64 = 3;
const ROW_GROUPS_FIELD: i64 = 4;
/// The most that the schema or one row group may take: over 15 times what pyarrow writes.
const MAX_PIECE_BYTES: u64 = 64 << 20;
/// What precedes a row group to make it a footer: version 1, no rows, and a list of one group.
const LONE_GROUP: &[u8] =
    &[header(1, I32), 2, header(2, I64), 0, header(1, LIST), header(1, STRUCT)];

pub struct RowGroup {
    pub metadata: RowGroupMetaData,
    /// Its rows, as the file counts them.
    pub rows: Range<usize>,
}

pub struct Footer<'a> {
    source: &'a Source,
    walker: Walker<Take<Stream>>,
    schema: SchemaDescPtr,
    groups_left: u64,
    rows_left: Range<usize>,
}

impl<'a> Footer<'a> {
    pub fn open(source: &'a Source) -> Result<Self, Problem> {
        let place = locate(source)?;
        let stream = source.stream_from(place.start).take(place.end - place.start);
        let mut walker = Walker::new(stream, place.start);
        let (rows, groups_left) = walk_to_row_groups(&mut walker).map_err(damaged)?;
        if rows > MAX_ROWS as u64 {
            return Err(Problem::TooManyRows(rows));
        }
        let schema = piece(source, place.start..walker.position())
            .and_then(|bytes| guarded(|| ParquetMetaDataReader::decode_schema(&bytes)))
            .map_err(damaged)?;
        Ok(Self { source, walker, schema, groups_left, rows_left: 0..rows as usize })
    }

    pub fn schema(&self) -> &SchemaDescriptor {
        &self.schema
    }

    pub fn next_row_group(&mut self) -> Result<Option<RowGroup>, Problem> {
        if self.groups_left == 0 {
            let complete = self.rows_left.is_empty();
            ensure(complete, "its row groups have too few rows").map_err(damaged)?;
            return Ok(None);
        }
        self.groups_left -= 1;
        guarded(|| self.decode_row_group()).map(Some).map_err(damaged)
    }

    fn decode_row_group(&mut self) -> Result<RowGroup> {
        let start = self.walker.position();
        self.walker.skip(STRUCT)?;
        let group = piece(self.source, start..self.walker.position())?;
        let footer = [LONE_GROUP, &group, &[STOP]].concat();
        let options = ParquetMetaDataOptions::new()
            .with_schema(self.schema.clone())
            .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
        let file = ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options))?;
        let metadata = file.into_builder().take_row_groups().swap_remove(0);

        let columns = self.schema.num_columns();
        ensure(metadata.num_columns() == columns, "a row group lacks columns")?;
        let count = usize::try_from(metadata.num_rows())?;
        ensure(count <= self.rows_left.len(), "its row groups have too many rows")?;
        let rows = self.rows_left.start..self.rows_left.start + count;
        self.rows_left.start = rows.end;
        Ok(RowGroup { metadata, rows })
    }
}

/// Where in the file the footer lies.
fn locate(source: &Source) -> Result<Range<u64>, Problem> {
    let mut head = Vec::new();
    source.stream_from(0).take(MAGIC.len() as u64).read_to_end(&mut head)?;
    if head != MAGIC {
        return Err(Problem::NotParquet);
    }
    let end = source.len().checked_sub(TAIL_BYTES).ok_or(Problem::CutOff)?;
    let mut tail = [[0; 4]; 2];
    source.stream_from(end).read_exact(tail.as_flattened_mut())?;
    let [length, magic] = tail;
    if magic != MAGIC {
        return Err(Problem::CutOff);
    }
    let length = u64::from(u32::from_le_bytes(length));
    ensure(length <= end, "it is longer than the file").map_err(damaged)?;
    Ok(end - length..end)
}

/// Stops before the first row group, and returns the numbers of rows and of row groups.
fn walk_to_row_groups(walker: &mut Walker<impl Read>) -> Result<(u64, u64)> {
    let (mut previous, mut rows) = (0, 0);
    while let Some((id, kind)) = walker.field(previous)? {
        match (id, kind) {
            (ROWS_FIELD, I64) => rows = u64::try_from(walker.signed()?)?,
            (ROW_GROUPS_FIELD, LIST) => return Ok((rows, walker.list()?.0)),
            _ => walker.skip(kind)?,
        }
        previous = id;
    }
    Err(ParquetError::General("it lists no row groups".to_owned()))
}

fn piece(source: &Source, place: Range<u64>) -> Result<Bytes> {
    let length = place.end - place.start;
    ensure(length <= MAX_PIECE_BYTES, "its list of columns is over 64 MiB long")?;
    source.get_bytes(place.start, length as usize)
}

#[expect(clippy::needless_pass_by_value, reason = "made for `map_err`")]
fn damaged(cause: ParquetError) -> Problem {
    Problem::damaged("the footer", &cause)
}

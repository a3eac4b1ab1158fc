//! A file that many threads read at once.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use parquet::errors::Result;
use parquet::file::reader::{ChunkReader, Length};

use crate::error::ensure;

/// Enough for a page's header to arrive in one system call.
const PAGE_HEADER_BYTES: usize = 128;

/// Reads by position. The `parquet` crate's reader for `File` seeks, and so cannot be shared.
pub struct Source {
    file: Arc<File>,
    len: u64,
}

impl Source {
    pub fn open(path: &Path) -> io::Result<Arc<Self>> {
        let file = Arc::new(File::open(path)?);
        let len = file.metadata()?.len();
        Ok(Arc::new(Self { file, len }))
    }

    pub fn stream_from(&self, position: u64) -> Stream {
        let file = Arc::clone(&self.file);
        Stream { file, position }
    }
}

impl Length for Source {
    fn len(&self) -> u64 {
        self.len
    }
}

impl ChunkReader for Source {
    type T = BufReader<Stream>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(BufReader::with_capacity(PAGE_HEADER_BYTES, self.stream_from(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let available = self.len.saturating_sub(start);
        ensure(length as u64 <= available, "it reaches past the file's end")?;
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, start)?;
        Ok(bytes.into())
    }
}

/// The file from some position on.
pub struct Stream {
    file: Arc<File>,
    position: u64,
}

impl Read for Stream {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(out, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

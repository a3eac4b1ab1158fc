//! Walks over values in Thrift's compact protocol, to find where each one ends.

use std::io::{self, Read};

use parquet::errors::{ParquetError, Result};

use crate::error::ensure;

pub const I32: u8 = 5;
pub const I64: u8 = 6;
pub const LIST: u8 = 9;
pub const STRUCT: u8 = 12;
pub const STOP: u8 = 0;

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;

/// Parquet's own structures nest less than half as deep.
const MAX_DEPTH: usize = 20;

/// A header of a field (its id less the previous one's) or of a list (its length), from 1 to 14.
pub const fn header(number: u8, kind: u8) -> u8 {
    number << 4 | kind
}

/// Reads an unsigned LEB128 number, or gives `None` if it is cut off or too long.
pub fn varint(mut next_byte: impl FnMut() -> Option<u8>) -> Option<u64> {
    let mut value = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = next_byte()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

pub struct Walker<R> {
    input: io::Bytes<io::BufReader<R>>,
    position: u64,
}

impl<R: Read> Walker<R> {
    /// A walker over `input`, whose first byte counts as being at `position`.
    pub fn new(input: R, position: u64) -> Self {
        let input = io::BufReader::new(input).bytes();
        Self { input, position }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// The id and kind of the field after the one with the id `previous`, unless the struct ends.
    pub fn field(&mut self, previous: i64) -> Result<Option<(i64, u8)>> {
        Ok(match self.header()? {
            (_, STOP) => None,
            (0, kind) => Some((self.signed()?, kind)),
            (step, kind) => Some((previous.saturating_add(step.into()), kind)),
        })
    }

    /// The length of the list that starts here, and the kind of its elements.
    pub fn list(&mut self) -> Result<(u64, u8)> {
        Ok(match self.header()? {
            (15, kind) => (self.unsigned()?, kind),
            (length, kind) => (length.into(), kind),
        })
    }

    pub fn signed(&mut self) -> Result<i64> {
        let zigzag = self.unsigned()?;
        Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// Passes over a field's value.
    pub fn skip(&mut self, kind: u8) -> Result<()> {
        self.skip_nested(kind, 0)
    }

    fn skip_nested(&mut self, kind: u8, depth: usize) -> Result<()> {
        ensure(depth < MAX_DEPTH, "its values nest too deeply")?;
        match kind {
            TRUE | FALSE => Ok(()),
            BYTE => self.skip_bytes(1),
            I16 | I32 | I64 => self.unsigned().map(drop),
            DOUBLE => self.skip_bytes(8),
            BINARY => self.unsigned().and_then(|length| self.skip_bytes(length)),
            LIST => match self.list()? {
                (length, TRUE | FALSE) => self.skip_bytes(length),
                (length, kind) => (0..length).try_for_each(|_| self.skip_nested(kind, depth + 1)),
            },
            STRUCT => {
                while let Some((_, kind)) = self.field(0)? {
                    self.skip_nested(kind, depth + 1)?;
                }
                Ok(())
            }
            _ => ensure(false, "it has a value of an unknown kind"),
        }
    }

    fn skip_bytes(&mut self, count: u64) -> Result<()> {
        (0..count).try_for_each(|_| self.byte().map(drop).ok_or_else(unfinished))
    }

    fn header(&mut self) -> Result<(u8, u8)> {
        let byte = self.byte().ok_or_else(unfinished)?;
        Ok((byte >> 4, byte & 0xf))
    }

    fn unsigned(&mut self) -> Result<u64> {
        varint(|| self.byte()).ok_or_else(unfinished)
    }

    fn byte(&mut self) -> Option<u8> {
        self.position += 1;
        self.input.next()?.ok()
    }
}

fn unfinished() -> ParquetError {
    ParquetError::EOF("a value cannot be read to its end".to_owned())
}

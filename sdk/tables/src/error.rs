//! Errors, and the collector that reports many of them at once.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. The message is complete: it names the file, the place and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// One thing is wrong with the input.
    #[error("{0}")]
    Invalid(String),
    /// A list of things is wrong with the input.
    #[error("{0}")]
    Problems(Problems),
}

impl Error {
    pub(crate) fn in_file(path: &Path, message: impl Display) -> Self {
        Self::Invalid(format!("{}: {message}", path.display()))
    }
}

/// Collects messages, so that a user can fix everything in one go.
#[derive(Debug, Default)]
pub struct Problems {
    shown: Vec<String>,
    count: usize,
}

impl Problems {
    const SHOWN: usize = 20;

    /// Adds a problem. Those past the first 20 are counted and never formatted.
    pub fn push(&mut self, problem: impl Display) {
        self.count += 1;
        if self.shown.len() < Self::SHOWN {
            self.shown.push(problem.to_string());
        }
    }

    /// Returns a result's value, or adds its error. A list of problems joins this one flat.
    pub fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => return Some(value),
            Err(Error::Problems(others)) => {
                self.count += others.count - others.shown.len();
                for problem in others.shown {
                    self.push(problem);
                }
            }
            Err(error) => self.push(error),
        }
        None
    }

    /// Succeeds if there was no problem.
    pub fn finish(self) -> Result<()> {
        match self.count {
            0 => Ok(()),
            _ => Err(Error::Problems(self)),
        }
    }
}

impl Display for Problems {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [only] = self.shown.as_slice() {
            return out.write_str(only);
        }
        write!(out, "{} problems:", self.count)?;
        for problem in &self.shown {
            write!(out, "\n  {problem}")?;
        }
        match self.count - self.shown.len() {
            0 => Ok(()),
            hidden => write!(out, "\n  and {hidden} more"),
        }
    }
}

/// Refuses a setting that is out of its range.
pub fn check_range<T>(name: &str, value: T, range: RangeInclusive<T>) -> Result<(), String>
where
    T: Copy + PartialOrd + Display,
{
    if range.contains(&value) {
        return Ok(());
    }
    let (low, high) = range.into_inner();
    Err(format!("`{name}` must be from {low} to {high}, not {value}"))
}

/// A cell as a message shows it: in backticks, on one line, and cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    let end = text.floor_char_boundary(80);
    let rest = if end < text.len() { "..." } else { "" };
    format!("`{}{rest}`", text[..end].replace(char::is_control, " "))
}

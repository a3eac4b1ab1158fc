//! One run as a plain tar archive, with all that an audit needs but the data.

pub mod pack;
mod read;
mod summary;
mod write;

pub use self::read::{import, run_of};
pub use self::summary::command;
pub use self::write::export;

const FORMAT: u32 = 2;

/// The archive's first file: the format's version, then the run's line of the registry.
const ENTRY: &str = "entry.toml";
const SUMMARY: &str = "SUMMARY.md";
const OBJECTS: &str = "objects/";
const SIGNATURES: &str = "signatures/";

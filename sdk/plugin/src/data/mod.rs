//! From the files of a folder to decoded images, each checked against its digest.

pub mod demo;
mod locate;
mod packed;
mod pictures;
mod set;
mod shelf;
mod survey;
pub mod unlisted;

pub use self::pictures::{Pictures, Sample};
pub use self::set::Set;
pub use self::survey::Survey;

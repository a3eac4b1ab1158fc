//! What the user sees: an answer on stdout, and logs and progress on stderr.

mod answer;
mod log;
mod progress;

pub use answer::{Answer, columns, duration, printable, size};
pub use log::start_log;
pub use progress::Meter;

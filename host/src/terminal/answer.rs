//! A command's result, for people and for programs.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use serde_json::{Value, json};
use tabwriter::TabWriter;

use crate::error::Exit;

pub struct Answer {
    text: String,
    json: Value,
    exit: Exit,
}

impl Answer {
    pub fn new(text: String, json: Value) -> Self {
        let exit = Exit::Done;
        Self { text, json, exit }
    }

    pub fn with_exit(self, exit: Exit) -> Self {
        Self { exit, ..self }
    }

    pub fn failure(error: &anyhow::Error) -> Self {
        let message = format!("{error:#}");
        tracing::error!("{message}");
        Self::new(String::new(), json!({ "error": message })).with_exit(Exit::of(error))
    }

    pub fn print(self, as_json: bool) -> ExitCode {
        let text = if as_json { format!("{:#}\n", self.json) } else { printable(&self.text) };
        match io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                tracing::error!("cannot print the answer: {error}");
                ExitCode::from(Exit::Failed as u8)
            }
            _ => ExitCode::from(self.exit as u8),
        }
    }
}

/// Names come from other people's records and files, and must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', " ")
}

/// Lines whose tab-separated cells are aligned.
pub fn columns(lines: impl IntoIterator<Item = String>) -> String {
    let mut table = TabWriter::new(Vec::new());
    for line in lines {
        writeln!(table, "{}", line.trim_end()).expect("memory takes any write");
    }
    String::from_utf8_lossy(&table.into_inner().unwrap_or_default()).into_owned()
}

/// A number of bytes in its most telling unit.
pub fn size(bytes: u64) -> String {
    match bytes as f64 {
        bytes @ ..1e6 => format!("{:.0} kB", bytes / 1e3),
        bytes @ ..1e9 => format!("{:.1} MB", bytes / 1e6),
        bytes => format!("{:.1} GB", bytes / 1e9),
    }
}

/// A length of time in its most telling unit.
pub fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..10.0 => format!("{seconds:.1} s"),
        seconds @ ..120.0 => format!("{seconds:.0} s"),
        seconds @ ..7_200.0 => format!("{:.1} min", seconds / 60.0),
        seconds @ ..172_800.0 => format!("{:.1} h", seconds / 3_600.0),
        seconds => format!("{:.0} days", seconds / 86_400.0),
    }
}

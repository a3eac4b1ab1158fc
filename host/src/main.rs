//! `host` runs published image-competition solutions through plugins and records them for audit.
//!
//! It never links libtorch: all numeric code is in the plugins, which only worker processes open.

mod audit;
mod bundle;
mod checks;
mod cli;
mod commands;
mod destination;
mod device;
mod difference;
mod error;
mod files;
mod folder;
mod hashes;
mod hub;
mod lineage;
mod recipe;
mod record;
mod registry;
mod report;
mod root;
mod run;
mod schema;
mod scratch;
mod setup;
mod signature;
mod sources;
mod store;
mod terminal;
mod words;
mod worker;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let arguments = match cli::Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(refusal) if refusal.use_stderr() && std::env::args_os().any(|it| it == "--json") => {
            terminal::start_log(false);
            let text = refusal.to_string();
            let error = error::bad_input!("{}", text.trim_start_matches("error: ").trim_end());
            return terminal::Answer::failure(&error).print(true);
        }
        Err(refusal) => refusal.exit(),
    };
    terminal::start_log(arguments.verbose);
    let answer = (arguments.command.execute(arguments.root.as_deref()))
        .unwrap_or_else(|error| terminal::Answer::failure(&error));
    answer.print(arguments.json)
}

//! `host` runs published image-competition solutions through plugins and records them for audit.
//!
//! It never links libtorch: all numeric code is in the plugins, which only worker processes open.

mod audit;
mod bundle;
mod checks;
mod cli;
mod commands;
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
    let arguments = cli::Arguments::parse();
    terminal::start_log(arguments.verbose);
    let answer = (arguments.command.execute(arguments.root.as_deref()))
        .unwrap_or_else(|error| terminal::Answer::failure(&error));
    answer.print(arguments.json)
}

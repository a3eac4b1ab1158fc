//! The options of `host report`.

use std::path::PathBuf;

use clap::Args;

use crate::audit::{Evidence, Level};

#[derive(Debug, Args)]
#[group(skip)]
pub struct Options {
    /// The start of a run's id, or `latest`
    #[arg(value_name = "RUN", required = true)]
    pub runs: Vec<String>,
    /// The page. It replaces only an earlier report
    #[arg(long, value_name = "FILE", default_value = "report.html")]
    pub out: PathBuf,
    /// Leave out the data's images, whose terms may forbid sharing them
    #[arg(long)]
    pub no_pictures: bool,
    /// How far the page's audit goes
    #[arg(long, default_value = "scores")]
    pub level: Level,
    #[command(flatten)]
    pub evidence: Evidence,
}

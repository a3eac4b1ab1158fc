//! `host blend`

use crate::terminal::Answer;

#[derive(Debug, clap::Args)]
pub struct Options {}

pub fn blend(_: &Options) -> anyhow::Result<Answer> {
    anyhow::bail!("not built")
}

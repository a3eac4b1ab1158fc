//! `host plugin`

mod build;
mod check;
mod new;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Subcommand;
use serde_json::json;

use crate::setup::libtorch::{Flavour, Libtorch};
use crate::setup::project::Project;
use crate::sources::Sources;
use crate::terminal::Answer;

/// The folder, within a plugin's, of what `host` writes for editors.
const FOR_EDITORS: &str = ".host";
const SCHEMA: &str = "recipe.schema.json";

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write an image classifier with its recipe, demo data and test, to make your own
    New {
        /// A folder that is absent or empty. Its name becomes the plugin's
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Compile a plugin, so that any recipe can name it
    Build {
        /// The plugin's folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Put the library and its source here instead, such as a package's `plugins`
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Run a plugin's own Rust tests
    Test {
        /// The plugin's folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Check that a plugin loads, plans, repeats, resumes, replays and submits as it must
    Check(check::Options),
}

pub fn plugin(command: &Command) -> Result<Answer> {
    match command {
        Command::New { folder } => new::new(folder),
        Command::Build { folder, out } => build::build(folder, out.as_deref()),
        Command::Test { folder } => test(folder),
        Command::Check(options) => check::check(options),
    }
}

fn test(folder: &Path) -> Result<Answer> {
    let project = Project::open(folder)?;
    project.test(&Libtorch::find_or_fetch(Flavour::Cpu)?)?;
    Ok(Answer::new(String::new(), json!({ "plugin": project.name })))
}

/// Where the manifest of a new plugin has its SDK.
fn lay_out_sdk(folder: &Path) -> Result<()> {
    Sources::sdk()?.lay_out(&folder.join(FOR_EDITORS).join("sources"))
}

//! The arguments of `host blend`.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use host_blend::Method;
use host_tables::Metric;
use serde_json::{Value, json};

use crate::error::bad_input;

const COLUMNS: &str = "Columns, where the files leave a doubt";

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Out-of-fold probabilities, one file for each model
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The true labels, such as the competition's train.csv
    #[arg(long, value_name = "FILE")]
    pub labels: PathBuf,
    /// What to score
    #[arg(long, value_parser = metric())]
    pub metric: Metric,
    /// How to blend
    #[arg(long, value_parser = ["mean", "vote", "trimmed", "weights", "stack"])]
    method: String,
    /// Change a setting of the method, such as `share=0.1` or `rounds=300` (repeatable)
    #[arg(long = "set", value_name = "KEY=VALUE")]
    changes: Vec<String>,
    /// A model's test probabilities (once for each file, in their order)
    #[arg(long = "test", value_name = "FILE", requires = "out")]
    pub tests: Vec<PathBuf>,
    /// Where to write the blend of the test files
    #[arg(long, value_name = "FILE", requires = "tests")]
    pub out: Option<PathBuf>,
    /// The column of ids
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    pub id_column: Option<String>,
    /// The column of true labels
    #[arg(long, value_name = "NAME", help_heading = COLUMNS)]
    pub label_column: Option<String>,
    /// `a,b,c` in class order, or `p*` for p0, p1 and so on (repeatable, for unlike files)
    #[arg(long, value_name = "NAMES", help_heading = COLUMNS)]
    pub probability_columns: Vec<String>,
}

fn metric() -> impl TypedValueParser<Value = Metric> {
    let names = PossibleValuesParser::new(Metric::ALL.map(|metric| metric.name()));
    names.try_map(|name| serde_json::from_value(json!({ "name": name })))
}

impl Options {
    /// The method, as a recipe with these settings would give it.
    pub fn method(&self) -> Result<Method> {
        let mut settings = json!({ "name": self.method });
        let mut method = serde_json::from_value(settings.clone())?;
        for change in &self.changes {
            let refuse = |reason: String| bad_input!("--set {change}: {reason}");
            let pair = change.split_once('=').filter(|(key, _)| *key != "name");
            let (key, value) = pair.ok_or_else(|| refuse("expected SETTING=VALUE".to_owned()))?;
            if !matches!(method, Method::Trimmed { .. } | Method::Stack(_)) {
                let name = &self.method;
                return Err(refuse(format!(
                    "`{name}` has no settings; `trimmed` and `stack` have"
                )));
            }
            settings[key] = value.parse().unwrap_or_else(|_| Value::from(value));
            method = serde_json::from_value(settings.clone()).map_err(|e| refuse(e.to_string()))?;
            Method::check(&method).map_err(refuse)?;
        }
        Ok(method)
    }

    pub fn check_test_files(&self) -> Result<()> {
        let Some(out) = &self.out else {
            return Ok(());
        };
        let (files, tests, shown) = (self.files.len(), self.tests.len(), out.display());
        if tests != files {
            return Err(bad_input!(
                "there are {files} out-of-fold files and {tests} for the test; \
                 give --test once for each, in the same order"
            ));
        }
        let mut inputs = self.files.iter().chain(&self.tests).chain([&self.labels]);
        match inputs.find(|input| identity(input).is_some_and(|it| Some(it) == identity(out))) {
            Some(input) => Err(bad_input!(
                "--out {shown} would overwrite the input {}; name another file",
                input.display()
            )),
            None => Ok(()),
        }
    }

    /// A file given twice has twice the weight, which may be meant.
    pub fn warn_of_repeats(&self) {
        let mut seen = BTreeSet::new();
        for file in &self.files {
            if identity(file).is_some_and(|it| !seen.insert(it)) {
                tracing::warn!("{} is given again, and counts again in the blend", file.display());
            }
        }
    }
}

/// Sees through links and other spellings of a path.
fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

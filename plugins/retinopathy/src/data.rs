//! The competition's folder, which is in Kaggle's usual layout.

use std::path::Path;

use host_plugin::tables::LabelSheet;
use host_plugin::{Data, Folder, Input, Result, Samples};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{COLUMNS, demo, inputs, sheet};

/// The competition's files.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fundi {}

impl Data for Fundi {
    const INPUTS: &[Input] = &inputs::ALL;

    fn labels(&self) -> LabelSheet {
        sheet("train.csv", COLUMNS)
    }

    /// The patient, where an id such as `10_left` shows one.
    fn group(&self, id: &str, _: &[u32]) -> String {
        let id = id.to_lowercase();
        let stem = id.rsplit_once('.').map_or(id.as_str(), |(stem, _)| stem);
        let patient = ["_left", "_right"].into_iter().find_map(|eye| stem.strip_suffix(eye));
        patient.unwrap_or(&id).to_owned()
    }

    fn read_input(&self, name: &str, folder: &Folder) -> Result<Samples> {
        inputs::read(name, folder)
    }

    fn demo(&self, folder: &Path) -> Result<()> {
        demo::competition(folder, &self.labels())
    }

    fn demo_input(&self, name: &str, folder: &Path) -> Result<()> {
        demo::input(name, folder)
    }
}

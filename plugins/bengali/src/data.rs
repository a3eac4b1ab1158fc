//! The competition's parquet files or folders of images, and its three rows for each test image.

use std::path::Path;

use host_plugin::tables::{LabelSheet, LongForm, Target};
use host_plugin::vision::Image;
use host_plugin::{Data, Failure, Folder, Images, Result, Split};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{COMPONENTS, SIZE, SUBMISSION_HEADER, demo};

/// The competition's files.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Graphemes {}

impl Data for Graphemes {
    const CHANNELS: usize = 1;

    fn labels(&self) -> LabelSheet {
        let targets =
            COMPONENTS.map(|(name, classes)| Target { name: name.into(), classes }).into();
        LabelSheet { file: "train.csv".into(), id_column: "image_id".into(), targets }
    }

    fn images(&self, folder: &Folder, split: Split) -> Images {
        let start = format!("{split}_image_data");
        let is_part =
            |file: &&str| file.starts_with(&start) && file.to_lowercase().ends_with(".parquet");
        let parts: Vec<_> = folder.files().filter(is_part).map(str::to_owned).collect();
        if parts.is_empty() { Images::In(format!("{split}_images")) } else { Images::Packed(parts) }
    }

    fn unpack(&self, file: &Path, each: &mut dyn FnMut(&str, Image)) -> Result<()> {
        bengali_parquet::read(file, |id, pixels| each(id, Image::new(SIZE, 1, pixels.to_vec())))
            .map_err(Failure::input)
    }

    /// A grapheme is its three components, and the competition was decided on unseen ones.
    fn group(&self, _: &str, labels: &[u32]) -> String {
        format!("{labels:?}")
    }

    fn long_form(&self) -> Option<LongForm> {
        let [name_column, class_column] = SUBMISSION_HEADER.map(String::from);
        Some(LongForm { name_column, class_column })
    }

    fn demo(&self, folder: &Path) -> Result<()> {
        demo::competition(folder, &self.labels(), Self::SAMPLE_SUBMISSION)
    }
}

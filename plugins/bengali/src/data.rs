//! The competition's parquet files or folders of images, and its three rows for each test image.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bengali_parquet::{HEIGHT, WIDTH};
use host_plugin::tables::{Decision, LabelSheet, Row, Target, write_csv};
use host_plugin::vision::{Image, Size};
use host_plugin::{Data, Failure, Folder, Images, Result, Split};
use serde::{Deserialize, Serialize};

use crate::{COMPONENTS, demo};

pub const SIZE: Size = Size::new(HEIGHT, WIDTH);
pub const SUBMISSION_HEADER: [&str; 2] = ["row_id", "target"];

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Graphemes {}

/// A row of the submission.
struct Question {
    row_id: String,
    image_id: String,
    component: usize,
}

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

    fn test_ids(&self, folder: &Folder) -> Result<Vec<String>> {
        let mut seen = BTreeSet::new();
        let ids = questions(folder)?.into_iter().map(|question| question.image_id);
        Ok(ids.filter(|id| seen.insert(id.clone())).collect())
    }

    fn submit(
        &self,
        folder: &Folder,
        ids: &[String],
        decisions: &[Decision],
        file: &Path,
    ) -> Result<()> {
        let rows: BTreeMap<_, _> = ids.iter().zip(0..).collect();
        let answer = |Question { row_id, image_id, component }| {
            let row: usize = rows[&image_id];
            vec![row_id, decisions[component].classes[row].to_string()]
        };
        write_csv(file, &SUBMISSION_HEADER, questions(folder)?.into_iter().map(answer))
            .map_err(Failure::task)
    }

    fn demo(&self, folder: &Path) -> Result<()> {
        demo::competition(folder, &self.labels())
    }
}

/// The sample submission's rows, each named `<image_id>_<component>`.
fn questions(folder: &Folder) -> Result<Vec<Question>> {
    let [column, _] = SUBMISSION_HEADER;
    let sheet = folder.sheet(Graphemes::SAMPLE_SUBMISSION, &[column])?;
    let question = |(row_id, row): (String, Row<'_>)| {
        let split = |(component, (name, _)): (usize, &(&str, usize))| {
            Some((row_id.strip_suffix(name)?.strip_suffix('_')?.to_owned(), component))
        };
        let Some((image_id, component)) = COMPONENTS.iter().enumerate().find_map(split) else {
            let place = row.place();
            return Err(Failure::input(format!(
                "{place}: `{row_id}` names no component; expected one such as Test_0_grapheme_root"
            )));
        };
        Ok(Question { row_id, image_id, component })
    };
    sheet.ids(column)?.into_iter().zip(sheet.rows()).map(question).collect()
}

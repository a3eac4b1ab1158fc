//! Helps a plugin to generate data in its competition's layout.

mod paint;

use std::path::{Path, PathBuf};

use host_abi::is_inside;
use host_random::Seed;
use host_tables::{ClassNames, LabelSheet, write_csv};
use host_vision::Image;
use rayon::prelude::*;

pub use self::paint::{Hills, paint};
use crate::folder::without_dot;
use crate::{Data, Failure, Folder, Images, Result, Split};

/// The labelled rows of [`competition`].
pub const TRAIN_ROWS: usize = 120;
/// Its test rows.
pub const TEST_ROWS: usize = 8;
/// How many of a target's classes occur in [`painted`], so that each has rows in every fold.
const MOST_CLASSES: usize = 6;

/// A generated row.
#[derive(Debug, Clone)]
pub struct Sample {
    /// Its id in the sheets.
    pub id: String,
    /// One for each target.
    pub labels: Vec<u32>,
    /// Its image's path within the folder of images.
    pub file: String,
    /// The encoded image.
    pub bytes: Vec<u8>,
}

/// Writes the sheets and the folders of images that `data` describes. Each row gets random labels,
/// one for each target, and the picture that `paint` makes of them and of a seed. Labels are
/// written by their [`Data::class_names`], and the test rows go in [`Data::SAMPLE_SUBMISSION`].
pub fn painted<D: Data>(
    data: &D,
    folder: &Path,
    paint: impl Fn(&[u32], Seed) -> Image + Sync,
) -> Result<()> {
    let (train, names) = (data.labels(), data.class_names());
    let test = LabelSheet { file: D::SAMPLE_SUBMISSION.to_owned(), ..train.clone() };
    for (split, rows, sheet) in [(Split::Train, TRAIN_ROWS, train), (Split::Test, TEST_ROWS, test)]
    {
        let Images::In(inner) = data.images(&Folder::empty(folder), split) else {
            return Err(Failure::task("`demo::painted` needs its images `In` a folder"));
        };
        let samples = images(&inside(folder, &inner)?, rows, |row| {
            let (id, seed) =
                (format!("{split}-{row}.png"), Seed::new(0).with(split.name()).at(row as u64));
            let mut draws = seed.with("labels").draws();
            let classes = sheet.targets.iter().map(|target| target.classes.min(MOST_CLASSES));
            let labels: Vec<_> = classes.map(|classes| draws.below(classes) as u32).collect();
            Sample { bytes: paint(&labels, seed).encode_png(), file: id.clone(), id, labels }
        })?;
        named_labels(folder, &sheet, &names, &samples)?;
    }
    Ok(())
}

/// A recipe may name these paths, and must not have the demo write over someone's real data.
fn inside(folder: &Path, inner: &str) -> Result<PathBuf> {
    if is_inside(without_dot(inner)) {
        return Ok(folder.join(inner));
    }
    Err(Failure::recipe("data", format!("`{inner}` must be a plain path within the data's folder")))
}

/// Writes Kaggle's usual layout: the label sheet, `sample_submission.csv`, `train_images/` and
/// `test_images/`.
pub fn competition(
    folder: &Path,
    sheet: &LabelSheet,
    make: impl Fn(Split, usize) -> Sample + Sync,
) -> Result<()> {
    let train = images(&folder.join("train_images"), TRAIN_ROWS, |row| make(Split::Train, row))?;
    labels(folder, sheet, &train)?;
    let mut test = images(&folder.join("test_images"), TEST_ROWS, |row| make(Split::Test, row))?;
    for sample in &mut test {
        sample.labels.fill(0);
    }
    let file = "sample_submission.csv".to_owned();
    labels(folder, &LabelSheet { file, ..sheet.clone() }, &test)
}

/// Makes so many samples on all cores, and writes their images.
pub fn images(
    folder: &Path,
    count: usize,
    make: impl Fn(usize) -> Sample + Sync,
) -> Result<Vec<Sample>> {
    let write = |row| {
        let sample = make(row);
        let path = folder.join(&sample.file);
        fs_err::create_dir_all(path.with_file_name(""))?;
        fs_err::write(path, &sample.bytes)?;
        Ok(sample)
    };
    (0..count).into_par_iter().map(write).collect()
}

/// Writes a sheet of the samples' ids and labels, as numbers.
pub fn labels(folder: &Path, sheet: &LabelSheet, samples: &[Sample]) -> Result<()> {
    named_labels(folder, sheet, &ClassNames::default(), samples)
}

fn named_labels(
    folder: &Path,
    sheet: &LabelSheet,
    names: &ClassNames,
    samples: &[Sample],
) -> Result<()> {
    let targets = sheet.targets.iter().map(|target| target.name.as_str());
    let header: Vec<&str> = [sheet.id_column.as_str()].into_iter().chain(targets).collect();
    let cells = |sample: &Sample| {
        let labels = (sheet.targets.iter().zip(&sample.labels))
            .map(|(target, &class)| names.written(target, class));
        [sample.id.clone()].into_iter().chain(labels).collect()
    };
    let path = inside(folder, &sheet.file)?;
    fs_err::create_dir_all(path.with_file_name(""))?;
    write_csv(&path, &header, samples.iter().map(cells)).map_err(Failure::task)
}

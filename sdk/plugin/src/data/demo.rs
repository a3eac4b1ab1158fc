//! Helps a plugin to generate data in its competition's layout.

use std::path::Path;

use host_random::Seed;
use host_tables::{LabelSheet, write_csv};
use host_vision::{Image, Size};
use rayon::prelude::*;

use crate::{Failure, Result, Split};

/// The labelled rows of [`competition`].
pub const TRAIN_ROWS: usize = 120;
/// Its test rows.
pub const TEST_ROWS: usize = 8;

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

/// Writes a sheet of the samples' ids and labels.
pub fn labels(folder: &Path, sheet: &LabelSheet, samples: &[Sample]) -> Result<()> {
    let targets = sheet.targets.iter().map(|target| target.name.as_str());
    let header: Vec<&str> = [sheet.id_column.as_str()].into_iter().chain(targets).collect();
    let cells = |sample: &Sample| {
        let labels = sample.labels.iter().map(u32::to_string);
        [sample.id.clone()].into_iter().chain(labels).collect()
    };
    let path = folder.join(&sheet.file);
    fs_err::create_dir_all(path.with_file_name(""))?;
    write_csv(&path, &header, samples.iter().map(cells)).map_err(Failure::task)
}

/// The picture whose red, green and blue at each point of the unit square are `colour(x, y)`.
pub fn paint(size: Size, colour: impl Fn(f32, f32) -> [f32; 3]) -> Image {
    let pixel = |pixel: usize| {
        let (column, row) = ((pixel % size.width) as f32 + 0.5, (pixel / size.width) as f32 + 0.5);
        colour(column / size.width as f32, row / size.height as f32).map(|value| value as u8)
    };
    Image::new(size, 3, (0..size.area()).flat_map(pixel).collect())
}

/// Smooth random hills, which make each picture unlike the others.
#[derive(Debug, Clone)]
pub struct Hills(Vec<f32>);

impl Hills {
    const CELLS: usize = 12;

    /// A landscape of its own for each seed.
    pub fn new(seed: Seed) -> Self {
        let mut draws = seed.with("hills").draws();
        Self((0..(Self::CELLS + 1).pow(2)).map(|_| draws.uniform(-1.0, 1.0) as f32).collect())
    }

    /// The height, from -1 to 1, at a point of the unit square.
    pub fn at(&self, x: f32, y: f32) -> f32 {
        let cell = |at: f32| {
            let at = at.clamp(0.0, 0.999) * Self::CELLS as f32;
            (at as usize, at.fract())
        };
        let ((column, across), (row, down)) = (cell(x), cell(y));
        let between = |from: f32, to: f32, share: f32| from + (to - from) * share;
        let along = |row: usize| {
            let corners = &self.0[row * (Self::CELLS + 1) + column..];
            between(corners[0], corners[1], across)
        };
        between(along(row), along(row + 1), down)
    }
}

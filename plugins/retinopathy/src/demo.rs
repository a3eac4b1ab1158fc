//! Generated fundus photos, with more bright spots at each grade.

use std::path::Path;

use host_plugin::Result;
use host_plugin::demo::{self, Hills, Sample};
use host_plugin::random::Seed;
use host_plugin::tables::LabelSheet;
use host_plugin::vision::Size;

use crate::inputs::{EYEPACS, EYEPACS_COLUMNS, IDRID, PUBLISHERS_COLUMNS, REGRADED_COLUMNS};
use crate::{GRADES, sheet};

const SIZE: Size = Size::new(320, 480);
const INPUT_ROWS: usize = 20;
const RETINA: [f32; 3] = [170.0, 75.0, 35.0];
const LESION: [f32; 3] = [205.0, 195.0, 110.0];

pub fn competition(folder: &Path, sheet: &LabelSheet) -> Result<()> {
    demo::competition(folder, sheet, |split, row| sample(format!("{split}{row:04x}"), row))
}

pub fn input(name: &str, folder: &Path) -> Result<()> {
    let (images, sheet, id): (_, _, fn(usize) -> String) = match name {
        EYEPACS => ("train", sheet("trainLabels.csv", EYEPACS_COLUMNS), |row| {
            format!("{}_{}", row / 2, ["left", "right"][row % 2])
        }),
        IDRID => (
            "1. Original Images/a. Training Set",
            sheet(
                "2. Groundtruths/a. IDRiD_Disease Grading_Training Labels.csv",
                PUBLISHERS_COLUMNS,
            ),
            |row| format!("IDRiD_{row:03}"),
        ),
        _ => ("IMAGES", sheet("messidor_data.csv", REGRADED_COLUMNS), |row| format!("IM{row:06}")),
    };
    demo::labels(
        folder,
        &sheet,
        &demo::images(&folder.join(images), INPUT_ROWS, |row| sample(id(row), row))?,
    )
}

fn sample(id: String, row: usize) -> Sample {
    let (seed, grade) = (Seed::new(0).with(&id), row % GRADES);
    let [lesions, light] = ["lesions", "light"].map(|part| Hills::new(seed.with(part)));
    let level = 1.0 - 0.3 * grade as f32;
    let image = demo::paint(SIZE, |x, y| {
        let is_inside = (x - 0.5) * (x - 0.5) * 2.25 + (y - 0.5) * (y - 0.5) < 0.3;
        let colour = if lesions.at(x, y) > level { LESION } else { RETINA };
        colour.map(|value| if is_inside { value * (1.0 + 0.2 * light.at(x, y)) } else { 0.0 })
    });
    Sample { file: format!("{id}.png"), id, labels: vec![grade as u32], bytes: image.encode_png() }
}

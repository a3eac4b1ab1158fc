//! Generated leaves, each disease with spots of its own colour.

use std::path::Path;

use host_plugin::demo::{self, Hills, Sample};
use host_plugin::random::Seed;
use host_plugin::tables::LabelSheet;
use host_plugin::vision::Size;
use host_plugin::{Result, Split};

use crate::DISEASES;
use crate::inputs::{self, LABELLED, PLANT_VILLAGE, UNLABELLED};

/// That of the real photos, so that `host bench --demo` decodes as much as on them.
const PHOTO: Size = Size::new(600, 800);
const SMALL: Size = Size::new(120, 160);
const INPUT_ROWS: usize = 20;

const SOIL: [f32; 3] = [105.0, 85.0, 65.0];
const GREEN: [f32; 3] = [55.0, 130.0, 50.0];
const SPOTS: [[f32; 3]; 5] =
    [[50.0, 35.0, 25.0], [185.0, 95.0, 30.0], [205.0, 225.0, 195.0], [215.0, 205.0, 45.0], GREEN];

pub fn competition(folder: &Path, sheet: &LabelSheet) -> Result<()> {
    demo::competition(folder, sheet, |split, row| {
        let id = format!("{split}-{row}.jpg");
        let mut sample = sample(split.to_string().as_str(), row, PHOTO, id.clone());
        // A few wrong labels, for the cleaning to find.
        if split == Split::Train && row % 29 == 28 {
            sample.labels[0] = (sample.labels[0] + 1) % DISEASES.len() as u32;
        }
        Sample { id, ..sample }
    })
}

pub fn input(name: &str, folder: &Path) -> Result<()> {
    let make = |row: usize| {
        let disease = DISEASES[row % DISEASES.len()];
        match name {
            // The first is a small copy of one of the competition's photos.
            LABELLED => sample(
                if row == 0 { "train" } else { name },
                row,
                SMALL,
                format!("train/{disease}/train-{disease}-{row}.jpg"),
            ),
            UNLABELLED => sample(name, row, SMALL, format!("extraimages/extra-image-{row}.jpg")),
            PLANT_VILLAGE => sample(name, row, SMALL, format!("Tomato_{disease}/{row}.JPG")),
            _ => {
                // Its first column is "healthy", which is the last of the leaves.
                let (id, column) = (format!("Train_{row}"), row % 4);
                let leaf = sample(name, row * 5 + 4 - column, SMALL, format!("images/{id}.jpg"));
                Sample { id, labels: (0..4).map(|at| u32::from(at == column)).collect(), ..leaf }
            }
        }
    };
    let samples = demo::images(folder, INPUT_ROWS, make)?;
    if name == inputs::PLANT_PATHOLOGY {
        demo::labels(folder, &inputs::apple_sheet(), &samples)?;
    }
    Ok(())
}

fn sample(set: &str, row: usize, size: Size, file: String) -> Sample {
    let (seed, class) = (Seed::new(0).with(set).at(row as u64), row % DISEASES.len());
    let [outline, spots, light] =
        ["outline", "spots", "light"].map(|part| Hills::new(seed.with(part)));
    let image = demo::paint(size, |x, y| {
        let is_leaf = (x - 0.5) * (x - 0.5) + (y - 0.5) * (y - 0.5) < 0.2 + 0.06 * outline.at(x, y);
        let leaf = if spots.at(x, y) > 0.2 { SPOTS[class] } else { GREEN };
        let brightness = 1.0 + 0.25 * light.at(x, y);
        if is_leaf { leaf } else { SOIL }.map(|value| value * brightness)
    });
    let bytes = image.encode_jpeg(85);
    Sample { id: file.clone(), labels: vec![class as u32], file, bytes }
}

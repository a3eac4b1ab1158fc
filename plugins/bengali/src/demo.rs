//! Generated signs: a few strokes for the root, a mark beside it for the vowel, one below for the
//! consonant.

use std::path::Path;

use host_plugin::demo::{self, Sample};
use host_plugin::random::Seed;
use host_plugin::tables::{LabelSheet, write_csv};
use host_plugin::vision::Image;
use host_plugin::{Failure, Result, Split};

use crate::{COMPONENTS, SIZE, SUBMISSION_HEADER};

/// For each component: how many of its classes occur, and the left, top, width and height of its
/// strokes.
const PLACES: [(usize, [f64; 4]); 3] = [
    (5, [60.0, 20.0, 75.0, 70.0]),
    (3, [148.0, 20.0, 35.0, 70.0]),
    (2, [60.0, 100.0, 110.0, 22.0]),
];
const POINTS: usize = 4;
const PAPER: u8 = 253;
const INK: u8 = 40;
const NIB: usize = 6;

pub fn competition(folder: &Path, sheet: &LabelSheet, sample_submission: &str) -> Result<()> {
    demo::competition(folder, sheet, sample)?;
    let rows = (0..demo::TEST_ROWS).flat_map(|row| {
        [2, 0, 1].map(|at| vec![format!("Test_{row}_{}", COMPONENTS[at].0), "0".into()])
    });
    write_csv(&folder.join(sample_submission), &SUBMISSION_HEADER, rows).map_err(Failure::task)
}

fn sample(split: Split, row: usize) -> Sample {
    let id = format!("{}_{row}", if split == Split::Train { "Train" } else { "Test" });
    let (mut hand, mut pixels) = (Seed::new(0).with(&id).draws(), vec![PAPER; SIZE.area()]);
    let labels = PLACES.map(|(classes, _)| (row % classes) as u32);
    for (component, (_, [left, top, width, height])) in PLACES.into_iter().enumerate() {
        let mut shape = Seed::new(0).at(component as u64).at(labels[component].into()).draws();
        let mut point = |_| {
            (
                left + width * shape.unit() + hand.uniform(-3.0, 3.0),
                top + height * shape.unit() + hand.uniform(-3.0, 3.0),
            )
        };
        let points: [_; POINTS] = std::array::from_fn(&mut point);
        for stroke in points.windows(2) {
            draw(&mut pixels, stroke[0], stroke[1]);
        }
    }
    Sample {
        file: format!("{id}.png"),
        id,
        labels: labels.into(),
        bytes: Image::new(SIZE, 1, pixels).encode_png(),
    }
}

fn draw(pixels: &mut [u8], from: (f64, f64), to: (f64, f64)) {
    for share in (0..=100).map(|step| f64::from(step) / 100.0) {
        let (x, y) = (
            (from.0 + (to.0 - from.0) * share) as usize,
            (from.1 + (to.1 - from.1) * share) as usize,
        );
        for row in pixels.chunks_exact_mut(SIZE.width).skip(y).take(NIB) {
            row[x..x + NIB].fill(INK);
        }
    }
}

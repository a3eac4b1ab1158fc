//! APTOS 2019 Blindness Detection: five grades of diabetic retinopathy, scored by quadratic kappa.
//!
//! Each network grades a photo in three ways and merges them into one number. The answer is the
//! trimmed mean of all networks under all views. This is no medical device.

mod data;
mod demo;
mod ensemble;
mod inputs;
mod loss;
mod model;

use host_plugin::tables::{LabelSheet, Target};

host_plugin::export_plugin!(data: data::Fundi, model: model::ThreeHeads, train: loss::HeadLosses, ensemble: ensemble::TrimmedMean);

const GRADES: usize = 5;
/// Those of the ids and of the grades in the competition's sheet.
const COLUMNS: [&str; 2] = ["id_code", "diagnosis"];

fn sheet(file: &str, [id_column, grade_column]: [&str; 2]) -> LabelSheet {
    let targets = vec![Target { name: grade_column.into(), classes: GRADES }];
    LabelSheet { file: file.into(), id_column: id_column.into(), targets }
}

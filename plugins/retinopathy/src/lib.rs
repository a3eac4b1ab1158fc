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

host_plugin::export_plugin!(data: data::Fundi, model: model::ThreeHeads, train: loss::HeadLosses, ensemble: ensemble::TrimmedMean);

const GRADES: usize = 5;

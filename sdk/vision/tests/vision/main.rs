//! Tests of the crate through its public API.

mod chance;
mod decoding;
mod fusion;
mod mixing;
mod properties;
mod recipes;
mod reference;

use host_random::Seed;
use host_vision::{Buffers, Image, Pipeline, Size, Step};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const MODEL: Size = Size::new(24, 32);

/// Reads an inline TOML value as the host does, by way of JSON.
fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let document: Value = toml::from_str(&format!("value = {text}")).expect("valid TOML");
    T::deserialize(&document["value"]).map_err(|error| error.to_string())
}

/// The pipeline of comma-separated steps.
fn try_pipeline(steps: &str) -> Result<Pipeline, String> {
    Pipeline::new(&parse::<Vec<Step>>(&format!("[{steps}]"))?, MODEL)
}

fn pipeline(steps: &str) -> Pipeline {
    try_pipeline(steps).expect("valid steps")
}

fn run(pipeline: &Pipeline, image: &Image, seed: u64) -> Image {
    pipeline.apply(image, Seed::new(seed), &mut Buffers::default()).clone()
}

/// The name of every step, from serde's list of the variants.
fn step_names() -> Vec<String> {
    let error = serde_json::from_value::<Step>(json!({ "name": "" })).expect_err("no such step");
    error.to_string().split('`').skip(3).step_by(2).map(str::to_owned).collect()
}

fn flat(size: Size, channels: usize, value: u8) -> Image {
    Image::from_fn(size, channels, |_, _, _| value)
}

fn noise(size: Size, channels: usize) -> Image {
    let mut draws = Seed::new(7).draws();
    Image::from_fn(size, channels, |_, _, _| draws.below(256) as u8)
}

/// The largest and the mean absolute difference.
fn difference(first: &[u8], second: &[u8]) -> (u8, f64) {
    assert_eq!(first.len(), second.len());
    let gaps = first.iter().zip(second).map(|(first, second)| first.abs_diff(*second));
    let total: f64 = gaps.clone().map(f64::from).sum();
    (gaps.max().unwrap_or(0), total / first.len() as f64)
}

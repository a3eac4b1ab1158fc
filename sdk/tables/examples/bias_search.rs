//! Times the published bias search on stored logits, for `benches/bias_search/compare.py`.
//!
//! Usage: `bias_search FOLDER [SEARCH]`. The folder holds `logits.f32` and `truth.u32`, both
//! little-endian, and the search is JSON such as `{"name": "cma_es"}`.
#![allow(clippy::print_stdout)]

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Instant;

use host_random::Seed;
use host_tables::{BiasScorer, BiasSearch, Matrix, Objective};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("usage: bias_search FOLDER [SEARCH]")?);
    let search = arguments.next().map(|json| serde_json::from_str(&json));
    let search: BiasSearch = search.transpose()?.unwrap_or_default();
    search.check()?;
    let truth = read(&folder.join("truth.u32"), u32::from_le_bytes)?;
    let values = read(&folder.join("logits.f32"), f32::from_le_bytes)?;
    let logits = Matrix::new(values.len() / truth.len(), values);

    let start = Instant::now();
    let bias = search.fit(&logits, &truth, Objective::Recall, Seed::new(2020));
    let seconds = start.elapsed().as_secs_f64();

    let scorer = BiasScorer::new(&logits, &truth, Objective::Recall);
    let recall = scorer.merits(&Matrix::new(bias.len(), bias.clone()))[0];
    println!("{}", serde_json::json!({"seconds": seconds, "recall": recall, "bias": bias}));
    Ok(())
}

fn read<T>(path: &Path, decode: fn([u8; 4]) -> T) -> std::io::Result<Vec<T>> {
    let bytes = std::fs::read(path)?;
    Ok(bytes.as_chunks().0.iter().copied().map(decode).collect())
}

//! Times the reading of parquet files, for `benches/parquet/compare.py`.
//!
//! Usage: `read_parquet FILE...`. Prints the seconds, the number of images and a checksum.
#![allow(clippy::print_stdout)]

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

/// The checksum takes one pixel in so many, to cost next to nothing.
const CHECKSUM_STEP: usize = 997;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut images, mut checksum) = (0_u64, 0_u64);
    let start = Instant::now();
    for file in std::env::args_os().skip(1) {
        bengali_parquet::read(file.as_ref(), |id, pixels| {
            black_box((id, pixels));
            images += 1;
            let sample = pixels.iter().step_by(CHECKSUM_STEP);
            checksum += images * sample.copied().map(u64::from).sum::<u64>();
        })
        .map_err(|error| error.to_string())?;
    }
    println!("{} {images} {checksum}", start.elapsed().as_secs_f64());
    Ok(())
}

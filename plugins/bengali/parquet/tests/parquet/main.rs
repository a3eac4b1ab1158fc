//! Tests of the public interface, on files that pandas and pyarrow wrote.
#![allow(clippy::unwrap_used)]

mod damage;
mod faults;
mod formats;

use std::path::{Path, PathBuf};

fn reference(file: &str) -> PathBuf {
    host_testing::reference("plugins/bengali/parquet/tests/reference/parquet_files.py").join(file)
}

#[track_caller]
fn assert_refused(path: &Path, parts: &[&str]) {
    let message = bengali_parquet::read(path, |_, _| ()).unwrap_err().to_string();
    for part in [path.to_str().unwrap()].iter().chain(parts) {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}

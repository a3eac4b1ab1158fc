//! Tests of the public interface.
#![allow(clippy::unwrap_used)]

mod bias;
mod files;
mod folds;
mod metrics;
mod settings;
mod sheets;
mod workbooks;

use host_tables::{LabelSheet, Labels, Result, Target};
use serde::de::DeserializeOwned;

/// One of the files that scikit-learn's values are written to.
fn reference<T: DeserializeOwned>(file: &str) -> T {
    let folder = host_testing::reference("sdk/tables/tests/reference/sklearn_values.py");
    serde_json::from_slice(&std::fs::read(folder.join(file)).unwrap()).unwrap()
}

fn layout(id_column: &str, targets: &[(&str, usize)]) -> LabelSheet {
    let target = |&(name, classes): &(&str, usize)| Target { name: name.to_owned(), classes };
    LabelSheet {
        file: "train.csv".to_owned(),
        id_column: id_column.to_owned(),
        targets: targets.iter().map(target).collect(),
    }
}

/// Reads the bytes as a sheet of `image_id` and a `label` from 0 to 4.
fn read_labels(bytes: impl AsRef<[u8]>) -> Result<Labels> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("train.csv"), bytes).unwrap();
    layout("image_id", &[("label", 5)]).read(folder.path())
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}

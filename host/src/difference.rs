//! Says where two files that should be equal first differ.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use anyhow::Result;
use fs_err as fs;
use host_tables::Sheet;
use safetensors::{Dtype, SafeTensors};
use serde_json::Value;

/// The first difference between two files of this name, with `a`'s value first.
pub fn first(name: &str, a: &Path, b: &Path) -> String {
    let found = match name.rsplit('.').next() {
        Some("csv") => in_sheets(a, b),
        Some("json") => in_json(a, b),
        Some("safetensors") => in_tensors(a, b).map(|found| found.map(|(first, _)| first)),
        _ => Ok(None),
    };
    found.ok().flatten().unwrap_or_else(|| "the bytes differ".to_owned())
}

/// The largest difference between two files of tensors, relative to each tensor's largest value.
pub fn size(a: &Path, b: &Path) -> Option<f64> {
    in_tensors(a, b).ok().flatten().map(|(_, size)| size)
}

/// Each path at which two trees differ, with both values.
pub fn in_trees(path: &str, a: &Value, b: &Value) -> Vec<(String, Value, Value)> {
    let below = |key: &dyn Display, a, b| {
        in_trees(&if path.is_empty() { key.to_string() } else { format!("{path}.{key}") }, a, b)
    };
    match (a, b) {
        _ if a == b => Vec::new(),
        (Value::Object(own), Value::Object(other)) => {
            let keys: BTreeSet<_> = own.keys().chain(other.keys()).collect();
            keys.into_iter().flat_map(|key| below(key, &a[key], &b[key])).collect()
        }
        (Value::Array(own), Value::Array(other)) if own.len() == other.len() => {
            let name = |at: usize| a[at]["name"].as_str().filter(|name| b[at]["name"] == *name);
            let key = |at: usize| name(at).map_or_else(|| at.to_string(), str::to_owned);
            (0..own.len()).flat_map(|at| below(&key(at), &a[at], &b[at])).collect()
        }
        _ => vec![(path.to_owned(), a.clone(), b.clone())],
    }
}

/// Two values, each cut to fit a line.
pub fn against(a: &impl Display, b: &impl Display) -> String {
    let [a, b] = [a.to_string(), b.to_string()].map(|text| match text.floor_char_boundary(70) {
        end if end < text.len() => format!("{}...", &text[..end]),
        _ => text,
    });
    format!("{a} against {b}")
}

fn in_json(a: &Path, b: &Path) -> Result<Option<String>> {
    let (a, b) = (crate::files::read_json(a)?, crate::files::read_json(b)?);
    Ok(in_trees("", &a, &b).first().map(|(path, a, b)| format!("`{path}` is {}", against(a, b))))
}

fn in_sheets(a: &Path, b: &Path) -> Result<Option<String>> {
    let (a, b) = (Sheet::read(a, &[])?, Sheet::read(b, &[])?);
    let columns = a.headers();
    if columns != b.headers() {
        return Ok(Some(format!(
            "the columns are {}",
            against(&columns.join(","), &b.headers().join(","))
        )));
    }
    for (own, other) in a.rows().zip(b.rows()) {
        if let Some(at) = (0..columns.len()).find(|&at| own.text(at) != other.text(at)) {
            let values = against(&own.text(at), &other.text(at));
            return Ok(Some(format!(
                "at {} {}, `{}` is {values}",
                columns[0],
                own.text(0),
                columns[at]
            )));
        }
    }
    let [a, b] = [a, b].map(|sheet| sheet.rows().count());
    Ok((a != b).then(|| format!("the rows are {}", against(&a, &b))))
}

/// The first tensor that differs, and the size of the largest difference.
fn in_tensors(a: &Path, b: &Path) -> Result<Option<(String, f64)>> {
    let (a, b) = (fs::read(a)?, fs::read(b)?);
    let (a, b) = (SafeTensors::deserialize(&a)?, SafeTensors::deserialize(&b)?);
    let size = |name: &str| match (a.tensor(name), b.tensor(name)) {
        (Ok(own), Ok(other)) if own == other => None,
        (Ok(own), Ok(other))
            if own.shape() == other.shape() && [own.dtype(), other.dtype()] == [Dtype::F32; 2] =>
        {
            let largest =
                |values: &mut dyn Iterator<Item = f64>| values.map(f64::abs).max_by(f64::total_cmp);
            let gap =
                largest(&mut floats(own.data()).zip(floats(other.data())).map(|(a, b)| a - b))?;
            Some(gap / largest(&mut floats(own.data()))?.max(1e-6))
        }
        _ => Some(f64::INFINITY),
    };
    let names: BTreeSet<_> = a.names().into_iter().chain(b.names()).collect();
    let differing: Vec<_> =
        names.into_iter().filter_map(|name| Some((name, size(name)?))).collect();
    let largest = differing.iter().map(|(_, size)| *size).max_by(f64::total_cmp);
    let first = differing
        .first()
        .map(|(name, _)| format!("the tensor `{name}` differs, the first of {}", differing.len()));
    Ok(first.zip(largest))
}

fn floats(bytes: &[u8]) -> impl Iterator<Item = f64> {
    bytes.as_chunks().0.iter().map(|&bytes| f64::from(f32::from_le_bytes(bytes)))
}

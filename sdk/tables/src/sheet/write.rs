//! Writes plain CSV.

use std::path::Path;

use crate::{Error, Result};

/// Writes UTF-8 with commas and line feeds, quoting only the cells that need it.
pub fn write_csv(
    path: &Path,
    header: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let mut writer = csv::Writer::from_path(path)?;
        writer.write_record(header)?;
        for row in rows {
            writer.write_record(row)?;
        }
        writer.flush()
    };
    write().map_err(|cause| Error::Write { path: path.to_owned(), cause })
}

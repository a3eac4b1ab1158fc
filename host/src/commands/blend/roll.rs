//! A file's ids, and where they stand in it.

use std::path::{Path, PathBuf};

use host_tables::{Ids, Problems, Result};

pub struct Roll {
    pub path: PathBuf,
    pub ids: Ids,
    pub lines: Vec<u32>,
}

impl Roll {
    /// The row of each id among `ids`, those of the file `other`, which must have them all.
    pub fn rows_in(&self, ids: &Ids, other: &Path) -> Result<Vec<usize>> {
        let (mut rows, mut problems) = (Vec::with_capacity(self.ids.len()), Problems::default());
        for (own, row) in self.ids.rows_in(ids).enumerate() {
            match row {
                Some(row) => rows.push(row),
                None => problems.push(format_args!(
                    "{} line {}: the id `{:.80}` is not in {}; add it there or remove it here",
                    self.path.display(),
                    self.lines[own],
                    &self.ids[own],
                    other.display()
                )),
            }
        }
        problems.finish().map(|()| rows)
    }
}

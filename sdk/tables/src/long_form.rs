//! Submissions with one row for each sample and target, as Bengali.AI's.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::quoted;
use crate::{Error, Labels, Problems, Result, Sheet, Target};

/// The columns of a sheet whose rows are named `<id>_<target>`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LongForm {
    /// The column of the rows' names.
    pub name_column: String,
    /// The column of the classes.
    pub class_column: String,
}

impl LongForm {
    /// The id, and the place of the target, that each row is about.
    pub fn subjects(&self, sheet: &Sheet, targets: &[Target]) -> Result<Vec<(String, usize)>> {
        let column = sheet.column(&self.name_column)?;
        let example = format!("a name such as Test_0_{}", targets[0].name);
        let mut problems = Problems::default();
        problems.keep(sheet.packed_ids(&self.name_column));
        let subject = |row: crate::Row<'_>| {
            let split = |(place, target): (usize, &Target)| {
                Some((
                    row.text(column).strip_suffix(&target.name)?.strip_suffix('_')?.to_owned(),
                    place,
                ))
            };
            problems.keep(
                targets
                    .iter()
                    .enumerate()
                    .find_map(split)
                    .ok_or_else(|| row.refuse(column, &example)),
            )
        };
        let subjects = sheet.rows().filter_map(subject).collect();
        problems.finish().map(|()| subjects)
    }

    /// Reads a sheet that has a class for each target of each of its ids.
    pub fn read(&self, path: &Path, targets: &[Target]) -> Result<Labels> {
        let sheet = Sheet::read(path, &[&self.name_column, &self.class_column])?;
        let column = sheet.column(&self.class_column)?;
        let mut by_id: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for ((id, target), row) in self.subjects(&sheet, targets)?.into_iter().zip(sheet.rows()) {
            by_id.entry(id).or_insert_with(|| vec![None; targets.len()])[target] =
                Some(row.label(column, targets[target].classes)?);
        }
        let column_of = |(place, target): (usize, &Target)| {
            let lacks = |id: &str| {
                Error::in_file(
                    path,
                    format!("{} has no row for {}; add it", quoted(id), target.name),
                )
            };
            by_id.iter().map(|(id, classes)| classes[place].ok_or_else(|| lacks(id))).collect()
        };
        let values = targets.iter().enumerate().map(column_of).collect::<Result<_>>()?;
        Ok(Labels { ids: by_id.into_keys().collect(), values })
    }
}

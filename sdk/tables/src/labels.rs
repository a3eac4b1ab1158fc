//! Where a competition keeps its labels, and reading them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Ids, Problems, Result, Sheet};

const MAX_CLASSES: usize = 1_000_000;

/// A column to predict.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Target {
    /// The column's name.
    pub name: String,
    /// Its labels are `0..classes`.
    pub classes: usize,
}

impl Target {
    /// Refuses a number of classes that is out of range.
    pub fn check(&self) -> Result<(), String> {
        let Self { name, classes } = self;
        if !(2..=MAX_CLASSES).contains(classes) {
            return Err(format!(
                "`classes` of `{name}` must be from 2 to {MAX_CLASSES}, not {classes}"
            ));
        }
        Ok(())
    }
}

/// What a column of labels holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number of classes, or a list of their names in quotes")]
pub enum Classes {
    /// The numbers from 0 to below this one.
    Count(usize),
    /// These words. The first is class 0.
    Names(Vec<String>),
}

impl Default for Classes {
    fn default() -> Self {
        Self::Count(2)
    }
}

impl Classes {
    /// The column of this name as a target.
    pub fn target(&self, column: &str) -> Target {
        let classes = match self {
            Self::Count(count) => *count,
            Self::Names(names) => names.len(),
        };
        Target { name: column.to_owned(), classes }
    }

    /// The names in that column, if it has any.
    pub fn names(&self, column: &str) -> ClassNames {
        match self {
            Self::Count(_) => ClassNames::default(),
            Self::Names(names) => ClassNames([(column.to_owned(), names.clone())].into()),
        }
    }
}

/// For each target whose sheets hold names rather than numbers: the names, from class 0 on.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ClassNames(BTreeMap<String, Vec<String>>);

impl FromIterator<(String, Vec<String>)> for ClassNames {
    fn from_iter<I: IntoIterator<Item = (String, Vec<String>)>>(targets: I) -> Self {
        Self(targets.into_iter().collect())
    }
}

impl ClassNames {
    /// Whether every target's classes are numbers.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A class as sheets write it.
    pub fn written(&self, target: &Target, class: u32) -> String {
        let name = self.0.get(&target.name).and_then(|names| names.get(class as usize));
        name.map_or_else(|| class.to_string(), String::clone)
    }

    /// Refuses names that are not one for each class of a target.
    pub fn check(&self, targets: &[Target]) -> Result<(), String> {
        for (name, names) in &self.0 {
            let distinct: BTreeSet<_> = names.iter().collect();
            let target = Target { name: name.clone(), classes: distinct.len() };
            if distinct.len() < names.len() || !targets.contains(&target) {
                return Err(format!("each class of `{name}` needs one name of its own"));
            }
        }
        Ok(())
    }
}

/// The layout of a sheet of labels.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LabelSheet {
    /// The sheet's path within the data folder.
    pub file: String,
    /// The column that names each sample.
    pub id_column: String,
    /// The columns to predict.
    pub targets: Vec<Target>,
}

/// The contents of a [`LabelSheet`], in the sheet's order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Labels {
    /// Each row's id.
    pub ids: Vec<String>,
    /// The labels, as `values[target][row]`.
    pub values: Vec<Vec<u32>>,
}

impl LabelSheet {
    /// Refuses a layout with no target or a bad one.
    pub fn check(&self) -> Result<(), String> {
        if self.targets.is_empty() {
            return Err("`targets` must name at least one column".to_owned());
        }
        self.targets.iter().try_for_each(Target::check)
    }

    /// Reads the sheet in a data folder, and reports all its bad ids and labels together.
    pub fn read(&self, folder: &Path) -> Result<Labels> {
        self.read_file(&folder.join(Sheet::saved_as(folder, &self.file)?))
    }

    /// Reads a sheet of this layout from anywhere.
    pub fn read_file(&self, path: &Path) -> Result<Labels> {
        self.read_named(path, &ClassNames::default())
    }

    /// [`LabelSheet::read_file`] for a sheet that may hold the classes' names.
    pub fn read_named(&self, path: &Path, names: &ClassNames) -> Result<Labels> {
        let (ids, values) = self.read_packed(path, names)?;
        Ok(Labels { ids: ids.to_vec(), values })
    }

    /// [`LabelSheet::read_named`] with the ids in a form that can be searched.
    pub fn read_packed(&self, path: &Path, names: &ClassNames) -> Result<(Ids, Vec<Vec<u32>>)> {
        let sheet = Sheet::read(path, &self.columns())?;
        if sheet.rows().next().is_none() {
            return Err(Error::in_file(path, "there are no rows below the header"));
        }
        self.labels_in(&sheet, names)
    }

    pub(crate) fn columns(&self) -> Vec<&str> {
        let targets = self.targets.iter().map(|target| target.name.as_str());
        std::iter::once(self.id_column.as_str()).chain(targets).collect()
    }

    pub(crate) fn labels_in(
        &self,
        sheet: &Sheet,
        names: &ClassNames,
    ) -> Result<(Ids, Vec<Vec<u32>>)> {
        let mut problems = Problems::default();
        let ids = problems.keep(sheet.packed_ids(&self.id_column)).unwrap_or_default();
        let read = |target: &Target| {
            problems.keep(match names.0.get(&target.name) {
                Some(names) => sheet.named_labels(&target.name, names),
                None => sheet.labels(&target.name, target.classes),
            })
        };
        let values = self.targets.iter().filter_map(read).collect();
        problems.finish().map(|()| (ids, values))
    }
}

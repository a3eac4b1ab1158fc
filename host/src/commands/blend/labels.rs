//! The file of true labels.

use std::collections::BTreeSet;

use host_tables::{Ids, Metric, Result};

use super::Options;
use super::columns::Table;

pub struct Labels<'a> {
    pub table: Table<'a>,
    pub id_column: String,
    pub column: String,
    pub ids: Ids,
    /// In ascending order. Empty where the labels are the numbers from 0.
    pub class_names: Vec<String>,
}

impl<'a> Labels<'a> {
    pub fn read(options: &'a Options) -> Result<Self> {
        let named = options.id_column.iter().chain(&options.label_column);
        let table = Table::read(&options.labels, &named.map(String::as_str).collect::<Vec<_>>())?;
        let id_column = match &options.id_column {
            Some(name) => table.named(name)?,
            None => table.id_column()?.unwrap_or(&table.sheet.headers()[0]),
        };
        let column = match &options.label_column {
            Some(name) => table.named(name)?,
            None => table.label_column(id_column)?,
        };
        let class_names = class_names(&table, column)?;
        if !class_names.is_empty() && options.metric == (Metric::QuadraticKappa {}) {
            return Err(table.refuse("kappa needs grades in order; number them from 0"));
        }
        Ok(Self {
            ids: table.sheet.packed_ids(id_column)?,
            id_column: id_column.to_owned(),
            column: column.to_owned(),
            class_names,
            table,
        })
    }

    /// Each row's class, of as many as the predictions have.
    pub fn truth(&self, classes: usize) -> Result<Vec<u32>> {
        let (sheet, names) = (&self.table.sheet, &self.class_names);
        if names.is_empty() {
            return sheet.labels(&self.column, classes);
        }
        if names.len() != classes {
            let count = names.len();
            let reason = format!("there are {count} classes, and the predictions have {classes}");
            return Err(self.table.refuse(&reason));
        }
        sheet.named_labels(&self.column, names)
    }

    /// A class as the file writes it.
    pub fn name_of(&self, class: usize) -> String {
        let name = self.class_names.get(class).cloned();
        name.unwrap_or_else(|| class.to_string())
    }
}

/// The labels are names unless one is a number: a stray word among numbers is a mistake.
fn class_names(table: &Table, column: &str) -> Result<Vec<String>> {
    let (sheet, index) = (&table.sheet, table.sheet.column(column)?);
    if sheet.rows().any(|row| row.number(index).is_ok()) {
        return Ok(Vec::new());
    }
    if let Some(row) = sheet.rows().find(|row| row.text(index).is_empty()) {
        let message = format!("{}: `{column}` is empty; expected a label", row.place());
        return Err(host_tables::Error::Invalid(message));
    }
    let names: BTreeSet<&str> = sheet.rows().map(|row| row.text(index)).collect();
    Ok(names.into_iter().map(str::to_owned).collect())
}

//! One row of a sheet, and its cells as text, numbers and labels.

use std::fmt::Display;
use std::str::FromStr;

use super::Sheet;
use crate::error::quoted;
use crate::{Error, Result};

/// A row below the header. Its columns are those of [`Sheet::column`].
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    pub(super) sheet: &'a Sheet,
    pub(super) index: usize,
}

impl<'a> Row<'a> {
    /// The cell as written, without the spaces around it.
    #[inline]
    pub fn text(&self, column: usize) -> &'a str {
        let position = self.sheet.positions[column];
        self.sheet.grid.cell(self.index, position)
    }

    /// Where the row starts in its file, counted from 1.
    pub fn line(&self) -> u32 {
        self.sheet.grid.line(self.index)
    }

    /// The file and line, for a message: `data/train.csv line 7`.
    pub fn place(&self) -> String {
        format!("{} line {}", self.sheet.path.display(), self.line())
    }

    /// The cell as a finite number.
    pub fn number(&self, column: usize) -> Result<f64> {
        self.finite(column)
    }

    /// The cell as one of the classes `0..classes`. `3.0` is class 3.
    pub fn label(&self, column: usize, classes: usize) -> Result<u32> {
        let known = |value: &f64| value.fract() == 0.0 && (0.0..classes as f64).contains(value);
        // `1,0` may be a list of two classes.
        let label = self.parse(column, |_| false).filter(known).map(|value| value as u32);
        label.ok_or_else(|| {
            let last = classes.saturating_sub(1);
            self.refuse(column, format_args!("a whole number from 0 to {last}"))
        })
    }

    /// Parses straight to `f32` or `f64`: rounding twice could change the last bit.
    pub(crate) fn finite<T: FromStr + Into<f64> + Copy>(&self, column: usize) -> Result<T> {
        let value = self.parse::<T>(column, has_no_thousands).filter(|&x| x.into().is_finite());
        value.ok_or_else(|| self.refuse(column, "a finite number such as 0.25"))
    }

    pub(crate) fn refuse(&self, column: usize, expected: impl Display) -> Error {
        let found = match self.text(column) {
            "" => "empty".to_owned(),
            text => quoted(text),
        };
        let (place, name) = (self.place(), quoted(&self.sheet.headers[column]));
        Error::Invalid(format!("{place}: {name} is {found}; expected {expected}"))
    }

    fn parse<T: FromStr>(&self, column: usize, is_decimal: fn(&str) -> bool) -> Option<T> {
        let text = self.text(column);
        text.parse().ok().or_else(|| {
            // Spreadsheets separate with semicolons where the comma is the decimal mark.
            let is_decimal = self.sheet.separator == Some(b';') || is_decimal(text);
            is_decimal.then(|| text.replace(',', ".").parse().ok())?
        })
    }
}

/// `0,250` and `1,25` have a decimal comma in any file. `1,250` may not.
fn has_no_thousands(text: &str) -> bool {
    let (whole, rest) = text.split_once(',').unwrap_or_default();
    rest.len() != 3 || whole.trim_start_matches('-') == "0"
}

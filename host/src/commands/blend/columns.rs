//! Works out which columns hold what, and refuses to guess between two.

use std::path::Path;

use host_tables::{Error, Result, Sheet};

const ID_WORDS: [&str; 7] = ["id", "image", "img", "file", "filename", "name", "path"];
const LABEL_NAMES: [&str; 6] = ["label", "target", "class", "diagnosis", "y", "y_true"];
const FOLD_NAMES: [&str; 2] = ["fold", "kfold"];
const SHOWN_NAMES: usize = 12;

/// A sheet with at least one row, and its path.
pub struct Table<'a> {
    pub path: &'a Path,
    pub sheet: Sheet,
}

impl<'a> Table<'a> {
    /// The header is the row with the `expected` columns if there is one, whatever stands above it.
    pub fn read(path: &'a Path, expected: &[&str]) -> Result<Self> {
        // A pipe cannot be read twice.
        let may_try = !expected.is_empty() && path.is_file();
        let sheet = may_try.then(|| Sheet::read(path, expected).ok()).flatten();
        let sheet = sheet.map_or_else(|| Sheet::read(path, &[]), Ok)?;
        let table = Self { path, sheet };
        if table.sheet.rows().next().is_none() {
            return Err(table.refuse("there are no rows below a header"));
        }
        Ok(table)
    }

    pub fn refuse(&self, reason: &str) -> Error {
        Error::Invalid(format!("{}: {reason}", self.path.display()))
    }

    /// The file's own spelling of a column's name.
    pub fn named(&self, name: &str) -> Result<&str> {
        Ok(&self.sheet.headers()[self.sheet.column(name)?])
    }

    /// The column that is named like an id. Of several, the one without repeats.
    pub fn id_column(&self) -> Result<Option<&str>> {
        let named_so: Vec<&str> = self.names().filter(|name| is_like_id(name)).collect();
        let mut distinct = named_so.clone();
        distinct.retain(|name| named_so.len() == 1 || self.sheet.packed_ids(name).is_ok());
        match distinct[..] {
            [] => Ok(named_so.first().copied()),
            [only] => Ok(Some(only)),
            _ => Err(self.unclear("the ids", &distinct, "--id-column NAME")),
        }
    }

    /// The only other column, or the one that a run predicted, or the one named like a label.
    pub fn label_column(&self, id: &str) -> Result<&str> {
        let others = self.names_but(id);
        let signs: [&dyn Fn(&str) -> bool; 3] =
            [&|_| true, &|name| self.sheet.has_column(&format!("{name}_predicted")), &|name| {
                is_among(name, &LABEL_NAMES)
            }];
        let singled_out = signs.iter().find_map(|sign| {
            let mut found = others.iter().filter(|name| sign(name));
            found.next().filter(|_| found.next().is_none()).copied()
        });
        singled_out.ok_or_else(|| self.unclear("the labels", &others, "--label-column NAME"))
    }

    pub fn fold_column(&self) -> Option<&str> {
        self.names().find(|name| is_among(name, &FOLD_NAMES))
    }

    /// The columns that `a,b,c` or `prefix*` stands for, if the file has them.
    pub fn listed(&self, list: &str, class_names: &[String]) -> Option<Vec<String>> {
        if let Some(prefix) = list.strip_suffix('*') {
            return self.family(prefix, class_names);
        }
        self.all_of(list.split(',').map(str::to_owned))
    }

    /// The one family of columns that ends in the classes, or else the one column that is left.
    pub fn probability_columns(
        &self,
        id: &str,
        label: &str,
        class_names: &[String],
    ) -> Result<Vec<String>> {
        if let Some(of_a_run) = self.family(&format!("{label}_"), class_names) {
            return Ok(of_a_run);
        }
        let first_class = class_names.first().map_or("0", String::as_str);
        let prefixes = self.names().filter_map(|n| n.strip_suffix(first_class));
        // `c10` ends in 0 too, but `c10`, `c11` and so on are no family of their own.
        let prefixes = prefixes.filter(|prefix| !prefix.ends_with(|c: char| c.is_ascii_digit()));
        let mut families = prefixes.filter_map(|prefix| self.family(prefix, class_names));
        if let (Some(only), None) = (families.next(), families.next()) {
            return Ok(only);
        }
        let mut left = self.names_but(id);
        if left.len() > 1 {
            left.retain(|name| !name.eq_ignore_ascii_case(label));
        }
        if let [only] = left[..] {
            return Ok(vec![only.to_owned()]);
        }
        let option = "--probability-columns A,B,C (in class order) or 'PREFIX*'";
        Err(self.unclear("the probabilities", &left, option))
    }

    fn family(&self, prefix: &str, class_names: &[String]) -> Option<Vec<String>> {
        if !class_names.is_empty() {
            return self.all_of(class_names.iter().map(|name| format!("{prefix}{name}")));
        }
        let names = (0..usize::MAX).map(|class| format!("{prefix}{class}"));
        let names: Vec<String> = names.take_while(|n| self.sheet.has_column(n)).collect();
        (names.len() > 1).then_some(names)
    }

    fn all_of(&self, names: impl Iterator<Item = String>) -> Option<Vec<String>> {
        let present = |name: String| self.sheet.has_column(&name).then_some(name);
        names.map(present).collect()
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.sheet.headers().iter().map(String::as_str)
    }

    fn names_but(&self, id: &str) -> Vec<&str> {
        let is_other = |name: &&str| *name != id && !is_among(name, &FOLD_NAMES);
        self.names().filter(is_other).collect()
    }

    fn unclear(&self, what: &str, candidates: &[&str], option: &str) -> Error {
        if candidates.is_empty() {
            return self.refuse(&format!("the header has no column for {what}"));
        }
        let shown = candidates[..candidates.len().min(SHOWN_NAMES)].join(", ");
        let cut_short = candidates.len() > SHOWN_NAMES;
        let rest = if cut_short { ", ..." } else { "" };
        self.refuse(&format!(
            "the header leaves open where {what} are ({shown}{rest}); give {option}"
        ))
    }
}

fn is_like_id(name: &str) -> bool {
    let mut words = name.split(|letter: char| !letter.is_alphanumeric());
    name.ends_with("Id") || name.ends_with("ID") || words.any(|word| is_among(word, &ID_WORDS))
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

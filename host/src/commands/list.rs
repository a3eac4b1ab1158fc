//! `host list`

use anyhow::Result;
use serde_json::json;

use crate::recipe::Recipe;
use crate::sources;
use crate::terminal::{Answer, columns};

pub fn list() -> Result<Answer> {
    let mut lines = vec!["SOLUTION\tPLUGIN\tPROFILES\tSOURCE".to_owned()];
    let mut items = Vec::new();
    for name in sources::recipes()?.keys() {
        let Recipe { plugin, profiles, credit, .. } = Recipe::load(name, None, &[])?;
        let (title, authors) = (&credit.title, credit.authors.join(", "));
        lines.push(format!("{name}\t{plugin}\t{}\t{title}, by {authors}", profiles.join(", ")));
        items.push(
            json!({ "name": name, "plugin": plugin, "profiles": profiles, "source": credit }),
        );
    }
    Ok(Answer::new(columns(lines), items.into()))
}

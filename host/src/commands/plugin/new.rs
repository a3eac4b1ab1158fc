//! `host plugin new`

use std::path::{self, Path};

use anyhow::Result;
use fs_err as fs;
use serde_json::json;

use super::{FOR_EDITORS, SCHEMA, lay_out_sdk};
use crate::error::bad_input;
use crate::files;
use crate::setup::plugins;
use crate::setup::project::check_name;
use crate::sources::MANIFEST;
use crate::terminal::{Answer, columns};

const SOURCE: &str = include_str!("../../../../examples/starter/src/lib.rs");
const RECIPE: &str = include_str!("../../../../examples/starter/starter.toml");

pub fn new(given: &Path) -> Result<Answer> {
    let folder = path::absolute(given)?;
    let is_taken = |entry: &fs::DirEntry| entry.file_name() != ".git";
    let is_free =
        |folder| fs::read_dir(folder).is_ok_and(|it| !it.flatten().any(|it| is_taken(&it)));
    if folder.exists() && !is_free(&folder) {
        return Err(bad_input!("{} is not an empty folder; choose another", given.display()));
    }
    let name = name_for(&folder.file_name().unwrap_or_default().to_string_lossy())?;
    let recipe = format!("{name}.toml");
    for (file, text) in [
        (MANIFEST, include_str!("manifest.toml").replace("NAME", &name)),
        ("src/lib.rs", SOURCE.to_owned()),
        (&recipe, format!("#:schema {FOR_EDITORS}/{SCHEMA}\n\n{RECIPE}")),
        (".gitignore", format!("/{FOR_EDITORS}/\n/host-store/\n/target/\n")),
        (".gitattributes", include_str!("../../../../.gitattributes").to_owned()),
    ] {
        files::write_whole(&folder.join(file), text.as_bytes())?;
    }
    lay_out_sdk(&folder)?;

    let shown = given.join(&recipe);
    let lines = [
        format!("plugin\t{name}"),
        format!("source\t{}", given.join("src/lib.rs").display()),
        format!("recipe\t{}", shown.display()),
        format!(
            "\nTry `host run {} --demo`, then set the recipe's [data] for yours.",
            shown.display()
        ),
    ];
    Ok(Answer::new(columns(lines), json!({ "plugin": name, "solution": folder.join(recipe) })))
}

/// The nearest name to a folder's that a plugin can have.
fn name_for(folder: &str) -> Result<String> {
    let words = folder.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
    let is_free = check_name(&name).is_ok() && !plugins::is_built_in(&name)?;
    Ok(if is_free { name } else { format!("my-{name}").trim_end_matches('-').to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_folder_gives_a_name_that_cargo_and_recipes_take() {
        for (folder, name) in [
            ("birds", "birds"),
            ("Dogs vs. Cats", "dogs-vs-cats"),
            ("2026_leaves", "my-2026_leaves"),
            ("cassava", "my-cassava"),
            ("host-nn", "my-host-nn"),
            ("鳥", "my"),
        ] {
            assert_eq!(name_for(folder).unwrap(), name);
        }
    }

    #[test]
    fn a_new_plugin_has_at_most_100_lines() {
        assert!(SOURCE.lines().count() <= 100);
    }
}

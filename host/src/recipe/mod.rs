//! Recipes: TOML files with a profile, presets and command-line changes laid over them.
//!
//! The host knows only how the layers combine. The plugin owns the types, and the host turns its
//! complaints back into lines.

mod blame;
mod node;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::node::{Node, Origin, Shape};
use crate::error::bad_input;
use crate::registry::Entry;
use crate::sources::{self, Sources};
use crate::store::Store;
use crate::words::unknown;

const TOP_KEYS: [&str; 13] = [
    "data",
    "defaults",
    "duplicates",
    "ensemble",
    "folds",
    "inputs",
    "members",
    "plugin",
    "presets",
    "profiles",
    "seed",
    "source",
    "teachers",
];
const SIZE_LIMIT: u64 = 4 << 20;

/// Whose solution a recipe is, and what it scored.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Credit {
    /// The competition, and the solution's place in it.
    pub title: String,
    /// Who made it.
    pub authors: Vec<String>,
    /// Where it is published.
    pub url: String,
    /// The published scores, such as `public` and `private`.
    pub scores: BTreeMap<String, f64>,
    /// The competition's training and test rows, for `host bench`.
    pub rows: Option<(usize, usize)>,
    /// For `host report`: by each target, what its classes are called, from class 0 on.
    pub classes: BTreeMap<String, Vec<String>>,
}

/// A change from the command line.
#[derive(Debug, Clone)]
pub struct Change {
    /// As the user typed it, such as `--set batch=8`.
    pub option: String,
    /// `KEY=VALUE`.
    pub assignment: String,
}

#[derive(Debug, Clone)]
pub struct Recipe {
    pub name: String,
    pub profile: Option<String>,
    /// The profiles that the file offers.
    pub profiles: Vec<String>,
    /// A plugin's name, or the path of its folder or of its library.
    pub plugin: String,
    pub credit: Credit,
    /// With complete members, and no defaults, presets or profiles left.
    tree: Node,
}

impl Recipe {
    /// Loads a built-in solution by name, or a file by path.
    pub fn load(solution: &str, profile: Option<&str>, changes: &[Change]) -> Result<Self> {
        let path = Path::new(solution);
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let built_in = sources::recipes()?;
        let tree = if let Some(text) = built_in.get(solution) {
            let file = format!("solutions/{solution}.toml");
            Node::parse_file(text, &file, &std::env::current_dir()?)?
        } else if path.is_file() {
            read(path).map_err(|error| bad_input!("{error}"))?
        } else if path.is_dir() {
            return Err(bad_input!(
                "{solution} is a folder; give the path of a recipe's .toml file"
            ));
        } else if is_path(solution) {
            return Err(bad_input!("there is no recipe file {solution}"));
        } else {
            let names = built_in.keys().map(String::as_str);
            return Err(bad_input!("{}", unknown("solution", solution, names)));
        };
        Self::resolve(&name, tree, profile, changes)
    }

    /// The recipe of a run, as the store has it. Its `plugin` is the crate's name where the run's
    /// source tells that, since a path means nothing here.
    pub fn recorded(entry: &Entry, store: &Store) -> Result<Self> {
        let json = store.get_json(entry.recipe)?;
        let origin = Origin { place: "the recorded recipe".into(), folder: Path::new("").into() };
        let mut recipe = Self::resolve(&entry.solution, Node::from_json(json, &origin), None, &[])?;
        let source = entry.source.filter(|_| is_path(&recipe.plugin));
        let source = source.and_then(|source| Sources::read(&store.get(source).ok()?).ok());
        if let Some([only]) = source.map(|source| source.plugins()).as_deref() {
            recipe.plugin.clone_from(only);
        }
        Ok(recipe)
    }

    fn resolve(
        name: &str,
        mut tree: Node,
        profile: Option<&str>,
        changes: &[Change],
    ) -> Result<Self> {
        let profiles = take_table(&mut tree, "profiles")?;
        if let Some(profile) = profile {
            let known = profiles.keys().map(String::as_str);
            let missing = || bad_input!("{}", unknown("profile", profile, known));
            let patch = profiles.get(profile).ok_or_else(missing)?;
            patch.fields()?;
            tree.apply(patch.clone())?;
        }
        // A change to members comes last, so that no default or preset can shadow it.
        let patches = changes.iter().map(patch_of).collect::<Result<Vec<_>>>()?;
        let for_members = |patch: &Node| patch.get("members").is_some_and(|m| m.fields().is_ok());
        let (late, early): (Vec<_>, Vec<_>) = patches.into_iter().partition(for_members);
        early.into_iter().try_for_each(|patch| tree.apply(patch))?;
        for (key, node) in tree.fields()? {
            if key == "profiles" {
                return Err(node.origin.error("profiles are set only at a file's top"));
            } else if !TOP_KEYS.contains(&key.as_str()) {
                return Err(node.origin.error(unknown("key", key, TOP_KEYS)));
            }
        }
        complete_members(&mut tree)?;
        late.into_iter().try_for_each(|patch| tree.apply(patch))?;

        let plugin = tree.get("plugin").and_then(Node::text);
        let no_plugin = || tree.origin.error("a recipe needs `plugin = \"name\"`");
        Ok(Self {
            name: name.to_owned(),
            profile: profile.map(str::to_owned),
            profiles: profiles.into_keys().collect(),
            plugin: plugin.ok_or_else(no_plugin)?.to_owned(),
            credit: credit_of(&tree)?,
            tree,
        })
    }

    /// The whole recipe, as it is recorded.
    pub fn to_json(&self) -> Value {
        self.tree.to_json()
    }

    /// The part that the plugin reads.
    pub fn for_plugin(&self) -> Value {
        let mut tree = self.tree.clone();
        tree.remove("plugin");
        tree.remove("source");
        tree.to_json()
    }

    /// The error for a complaint about the value under the dotted `key`.
    pub fn blame(&self, key: &str, message: &str) -> anyhow::Error {
        self.blame_at(&undotted(key), message)
    }

    /// The same for a path of keys, which may hold dots.
    pub fn blame_at(&self, path: &[String], message: &str) -> anyhow::Error {
        blame::error(&self.tree, path, message)
    }

    /// A path given under the dotted `key`: it starts from the place where it was written.
    pub fn path_at(&self, key: &str, path: &str) -> PathBuf {
        blame::nearest(&self.tree, &undotted(key)).origin.folder.join(path)
    }
}

/// Whether a solution or a plugin is given by its path, rather than by its name.
pub fn is_path(given: &str) -> bool {
    given.contains(['/', '.'])
}

fn undotted(key: &str) -> Vec<String> {
    key.split('.').map(str::to_owned).collect()
}

fn read(path: &Path) -> Result<Node> {
    let name = path.display().to_string();
    let size = fs::metadata(path)?.len();
    anyhow::ensure!(size <= SIZE_LIMIT, "{name} is over 4 MiB; is it a recipe?");
    let folder = std::path::absolute(path)?.with_file_name("");
    Node::parse_file(&fs::read_to_string(path)?, &name, &folder)
}

fn take_table(tree: &mut Node, key: &str) -> Result<BTreeMap<String, Node>> {
    let table = tree.remove(key).map(|node| node.fields().cloned());
    Ok(table.transpose()?.unwrap_or_default())
}

fn patch_of(change: &Change) -> Result<Node> {
    let (place, folder) = (change.option.as_str().into(), std::env::current_dir()?.into());
    let origin = Origin { place, folder };
    let parts = change.assignment.split_once('=');
    let (key, value) = parts.ok_or_else(|| origin.error("expected KEY=VALUE"))?;
    let mut keys: Vec<&str> = key.trim().split('.').collect();
    if !TOP_KEYS.contains(&keys[0]) {
        keys.splice(..0, ["members", "*"]);
    }
    Node::parse_change(&keys, value.trim(), &origin)
}

/// Makes each member the defaults, then the presets that it uses, then its own keys.
fn complete_members(tree: &mut Node) -> Result<()> {
    let defaults = take_table(tree, "defaults")?;
    let presets = take_table(tree, "presets")?;
    let complete = |member: &Node| {
        member.fields()?;
        let mut own = member.clone();
        let mut whole = Node::new(&member.origin, Shape::Table(defaults.clone()));
        let used = own.remove("use");
        for item in used.as_ref().map_or(Ok(&[][..]), Node::items)? {
            let name = item.text().unwrap_or_default();
            let known = presets.keys().map(String::as_str);
            let missing = || item.origin.error(unknown("preset", name, known));
            whole.apply(presets.get(name).ok_or_else(missing)?.clone())?;
        }
        whole.apply(own)?;
        Ok(whole)
    };
    let no_members = || tree.origin.error("a recipe needs at least one [[members]]");
    let members = tree.get("members").ok_or_else(no_members)?;
    let whole = members.items()?.iter().map(complete).collect::<Result<_>>()?;
    let members = Node::new(&members.origin, Shape::List(whole));
    let patch = Shape::Table([("members".to_owned(), members)].into());
    tree.apply(Node::new(&tree.origin, patch))
}

fn credit_of(tree: &Node) -> Result<Credit> {
    let Some(source) = tree.get("source") else {
        return Ok(Credit::default());
    };
    serde_json::from_value(source.to_json())
        .map_err(|error| blame::error(tree, &["source".to_owned()], &error.to_string()))
}

#[cfg(test)]
mod tests;

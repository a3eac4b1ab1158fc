//! A recipe as the plugin reads it: typed, with complete members. `docs/recipes.md` has the keys.

mod check;
mod member;
mod rows;
mod stage;

use host_tables::Folds;
use serde::Deserialize;
use serde_json::Value;
use serde_path_to_error::Segment;

pub use self::member::{Blueprint, Member, Normalize, Regime};
pub use self::rows::{Clean, Duplicates, Embedding, Extra, PseudoLabels};
pub use self::stage::{Keep, Stage, snapshots};
use crate::{Failure, Plugin, Result};
use host_abi::Fault;

/// The value of `weights` that asks for a random start. It is never a default.
pub const RANDOM: &str = "random";

/// Tables that `false` turns off, whether or not an earlier layer of the recipe had them.
const SWITCHABLE: [&str; 6] = ["clean", "duplicates", "mix", "pair", "pretrain", "pseudo_labels"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, bound = "")]
pub struct Recipe<P: Plugin> {
    #[serde(default)]
    pub seed: u64,
    #[serde(default)]
    pub data: P::Data,
    #[serde(default)]
    pub inputs: Inputs,
    pub folds: Folds,
    pub duplicates: Option<Duplicates>,
    #[serde(default)]
    pub teachers: Vec<String>,
    pub members: Vec<Member<P>>,
    pub ensemble: P::Ensemble,
}

/// What it means when an input that a member names is not given.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Inputs {
    /// An error, unless `--without` names it.
    #[default]
    Required,
    /// The member does without.
    Optional,
}

impl<P: Plugin> Recipe<P> {
    /// Reads and checks the whole recipe, whatever part of it is to run.
    pub fn read(mut tree: Value) -> Result<Self> {
        switch_off(&mut tree);
        let members = tree.get_mut("members").and_then(Value::as_array_mut);
        members.into_iter().flatten().for_each(switch_off);
        if let Some(fields) = tree.as_object_mut() {
            fields.entry("ensemble").or_insert_with(|| serde_json::json!({}));
        }
        let recipe: Self = serde_path_to_error::deserialize(tree).map_err(|error| {
            let key = |segment: &Segment| match segment {
                Segment::Seq { index } => index.to_string(),
                other => other.to_string(),
            };
            Failure::new(Fault::Recipe(error.path().iter().map(key).collect()), error.inner())
        })?;
        check::recipe(&recipe)?;
        Ok(recipe)
    }

    pub fn names(&self) -> Vec<&str> {
        self.members.iter().map(|member| member.name.as_str()).collect()
    }

    /// The place of the member that `--member` names.
    pub fn place_of(&self, name: &str) -> Result<usize> {
        let names = self.names();
        names.iter().position(|known| *known == name).ok_or_else(|| {
            Failure::input(format!("there is no member `{name}`; choose from {}", names.join(", ")))
        })
    }
}

fn switch_off(table: &mut Value) {
    if let Some(fields) = table.as_object_mut() {
        fields.retain(|key, value| !(SWITCHABLE.contains(&key.as_str()) && *value == false));
    }
}

//! A tree of TOML values that remember where they were written, and how one tree overrides another.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::bad_input;
use crate::words::unknown;

/// A file's line or a command-line option.
#[derive(Debug, Clone)]
pub struct Origin {
    pub place: Arc<str>,
    /// What a relative path written there starts from.
    pub folder: Arc<Path>,
}

impl Origin {
    pub fn error(&self, message: impl std::fmt::Display) -> anyhow::Error {
        bad_input!("{}: {message}", self.place)
    }
}

#[derive(Debug, Clone)]
pub struct Node {
    pub origin: Origin,
    pub shape: Shape,
}

#[derive(Debug, Clone)]
pub enum Shape {
    Scalar(Value),
    List(Vec<Node>),
    Table(BTreeMap<String, Node>),
}

impl Node {
    pub fn parse_file(text: &str, name: &str, folder: &Path) -> Result<Self> {
        let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let folder: Arc<Path> = folder.into();
        let origin_at = |offset: usize| {
            let line = breaks.partition_point(|&at| at < offset) + 1;
            let (place, folder) = (format!("{name} line {line}").into(), folder.clone());
            Origin { place, folder }
        };
        let table = DeTable::parse(text).map_err(|error| {
            origin_at(error.span().map_or(0, |span| span.start)).error(error.message())
        })?;
        let document = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        Self::convert(document, &origin_at)
    }

    /// The tree that holds `value` at the end of `keys`. What is not valid TOML is a string.
    pub fn parse_change(keys: &[&str], value: &str, origin: &Origin) -> Result<Self> {
        let node = |shape| Self::new(origin, shape);
        let leaf = match DeValue::parse(value) {
            Ok(value) => Self::convert(value, &|_| origin.clone())?,
            Err(error) if value.starts_with(['[', '{']) => {
                return Err(origin.error(error.message()));
            }
            Err(_) => node(Shape::Scalar(value.into())),
        };
        let wrap = |inner, key: &&str| node(Shape::Table([((*key).to_owned(), inner)].into()));
        Ok(keys.iter().rev().fold(leaf, wrap))
    }

    pub fn new(origin: &Origin, shape: Shape) -> Self {
        let origin = origin.clone();
        Self { origin, shape }
    }

    pub fn from_json(value: Value, origin: &Origin) -> Self {
        let convert = |value| Self::from_json(value, origin);
        Self::new(
            origin,
            match value {
                Value::Array(items) => Shape::List(items.into_iter().map(convert).collect()),
                Value::Object(fields) => Shape::Table(
                    fields.into_iter().map(|(key, value)| (key, convert(value))).collect(),
                ),
                scalar => Shape::Scalar(scalar),
            },
        )
    }

    fn convert(value: Spanned<DeValue<'_>>, origin_at: &dyn Fn(usize) -> Origin) -> Result<Self> {
        let origin = origin_at(value.span().start);
        let out_of_range = || origin.error("this number is out of range");
        let shape = match value.into_inner() {
            DeValue::String(text) => Shape::Scalar(text.as_ref().into()),
            DeValue::Boolean(flag) => Shape::Scalar(flag.into()),
            DeValue::Datetime(time) => Shape::Scalar(time.to_string().into()),
            DeValue::Integer(digits) => {
                let number = i128::from_str_radix(digits.as_str(), digits.radix()).ok();
                let number = number.and_then(serde_json::Number::from_i128);
                Shape::Scalar(number.ok_or_else(out_of_range)?.into())
            }
            DeValue::Float(digits) => {
                let number = digits.as_str().parse().ok();
                let number = number.and_then(serde_json::Number::from_f64);
                Shape::Scalar(number.ok_or_else(out_of_range)?.into())
            }
            DeValue::Array(items) => {
                let items = items.into_iter().map(|item| Self::convert(item, origin_at));
                Shape::List(items.collect::<Result<_>>()?)
            }
            DeValue::Table(table) => {
                let field = |(key, value): (Spanned<_>, _)| {
                    let key: std::borrow::Cow<'_, str> = key.into_inner();
                    Ok((key.into_owned(), Self::convert(value, origin_at)?))
                };
                Shape::Table(table.into_iter().map(field).collect::<Result<_>>()?)
            }
        };
        Ok(Self { origin, shape })
    }

    /// Lays `patch` over this tree, by the rules in `docs/recipes.md`.
    pub fn apply(&mut self, patch: Self) -> Result<()> {
        let another_part = matches!((self.name(), patch.name()), (Some(a), Some(b)) if a != b);
        match (&mut self.shape, patch.shape) {
            (Shape::Table(fields), Shape::Table(changes)) if !another_part => {
                for (key, change) in changes {
                    match fields.get_mut(&key) {
                        Some(field) if change.removes(field) => drop(fields.remove(&key)),
                        Some(field) => field.apply(change)?,
                        None => drop(fields.insert(key, change)),
                    }
                }
            }
            (Shape::List(items), Shape::Table(changes)) => apply_to_list(items, changes)?,
            (_, shape) => *self = Self::new(&patch.origin, shape),
        }
        Ok(())
    }

    /// False if the patch only changes something inside a table or a list's item that this tree lacks.
    fn has_the_item_of(&self, patch: &Self) -> bool {
        let Some((key, rest)) = patch.only_field().filter(|(key, _)| *key != "*") else {
            return true;
        };
        match (self.get(key), &self.shape) {
            (Some(field), _) => field.has_the_item_of(rest),
            (None, Shape::List(items)) => items.iter().any(|item| item.name() == Some(key)),
            (None, _) => rest.only_field().is_none_or(|(key, _)| key == "name"),
        }
    }

    fn only_field(&self) -> Option<(&String, &Self)> {
        self.fields().ok().filter(|fields| fields.len() == 1)?.first_key_value()
    }

    fn removes(&self, other: &Self) -> bool {
        matches!(self.shape, Shape::Scalar(Value::Bool(false)))
            && !matches!(other.shape, Shape::Scalar(Value::Bool(_)))
    }

    /// A table's field, or a list's item by its index.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.shape {
            Shape::Table(fields) => fields.get(key),
            Shape::List(items) => items.get(key.parse::<usize>().ok()?),
            Shape::Scalar(_) => None,
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Self> {
        match &mut self.shape {
            Shape::Table(fields) => fields.remove(key),
            _ => None,
        }
    }

    pub fn fields(&self) -> Result<&BTreeMap<String, Self>> {
        match &self.shape {
            Shape::Table(fields) => Ok(fields),
            _ => Err(self.origin.error("expected a table")),
        }
    }

    pub fn items(&self) -> Result<&[Self]> {
        match &self.shape {
            Shape::List(items) => Ok(items),
            _ => Err(self.origin.error("expected a list")),
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.shape {
            Shape::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    fn name(&self) -> Option<&str> {
        self.get("name")?.text()
    }

    /// The first node at or below this one for which `pick` gives one.
    pub fn search<'a>(&'a self, pick: &dyn Fn(&'a Self) -> Option<&'a Self>) -> Option<&'a Self> {
        pick(self).or_else(|| match &self.shape {
            Shape::Table(fields) => fields.values().find_map(|field| field.search(pick)),
            Shape::List(items) => items.iter().find_map(|item| item.search(pick)),
            Shape::Scalar(_) => None,
        })
    }

    /// The dotted path of a key that lies not in this table but further down, with `*` for a list's items.
    pub fn deeper_place_of(&self, key: &str) -> Option<String> {
        let within = |name: &str, part: &Self| {
            let rest = part.fields().is_ok_and(|it| it.contains_key(key)).then(|| key.to_owned());
            Some(format!("{name}.{}", rest.or_else(|| part.deeper_place_of(key))?))
        };
        match &self.shape {
            Shape::Table(fields) => fields.iter().find_map(|(name, field)| within(name, field)),
            Shape::List(items) => items.iter().find_map(|item| within("*", item)),
            Shape::Scalar(_) => None,
        }
    }

    pub fn to_json(&self) -> Value {
        match &self.shape {
            Shape::Scalar(value) => value.clone(),
            Shape::List(items) => items.iter().map(Self::to_json).collect(),
            Shape::Table(fields) => fields.iter().map(|(k, v)| (k, v.to_json())).collect(),
        }
    }
}

/// Each key of `changes` picks items: by their `name`, by index, or all of them for `*`.
fn apply_to_list(items: &mut Vec<Node>, changes: BTreeMap<String, Node>) -> Result<()> {
    let mut removed = vec![false; items.len()];
    for (key, change) in changes {
        let all = || 0..items.len();
        let named = |index: &usize| key == "*" || items[*index].name() == Some(&key);
        let mut picked: Vec<usize> = all().filter(named).collect();
        // Not every member has every stage, but a name that none has is a mistake.
        if key == "*" && picked.iter().any(|&index| items[index].has_the_item_of(&change)) {
            picked.retain(|&index| items[index].has_the_item_of(&change));
        }
        if picked.len() > 1 && key != "*" {
            let why = format!("several items are named `{key}`; pick one by index: {picked:?}");
            return Err(change.origin.error(why));
        }
        if picked.is_empty() && key != "*" {
            let names = items.iter().filter_map(Node::name);
            let index = key.parse().ok().filter(|index| all().contains(index));
            picked.push(index.ok_or_else(|| change.origin.error(unknown("item", &key, names)))?);
        }
        for index in picked {
            if change.removes(&items[index]) {
                removed[index] = true;
            } else {
                items[index].apply(change.clone())?;
            }
        }
    }
    let mut removed = removed.into_iter();
    items.retain(|_| removed.next() == Some(false));
    Ok(())
}

//! The JSON Schema of recipes, from the plugins' own types.

mod layered;
mod page;

use anyhow::{Context, Result, ensure};
use host_abi::Request;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::device::{self, Machine};
use crate::recipe::Credit;
use crate::setup::library::Library;
use crate::setup::libtorch::{Flavour, Libtorch};
use crate::worker::Workers;

/// The definition of a whole file.
const ROOT: &str = "Recipe";
/// How the names of the definitions start that list what each plugin puts in one place.
const PLUGINS_OWN: &str = "Plugin";

/// The types of a recipe whose layers are applied, by name, in JSON Schema's draft 7.
#[derive(Deserialize)]
pub struct Described {
    definitions: Map<String, Value>,
}

impl Described {
    pub fn by(library: &Library, libtorch: &Libtorch) -> Result<Self> {
        let threads = device::on_cpu(&Machine::default()).threads;
        let workers =
            Workers::on_cpu(libtorch.library(Flavour::Cpu), library.path.clone(), threads);
        let ask = || anyhow::Ok(Self::deserialize(workers.ask("schema", Request::Schema)??)?);
        let mut described = ask().with_context(|| {
            let path = library.path.display();
            format!("{path} gives no schema; it must call `export_plugin!` of this host's SDK")
        })?;
        described.add_hosts_keys()?;
        described.definitions.values_mut().for_each(fit_to_toml);
        Ok(described)
    }

    /// What any of these named plugins takes.
    pub fn by_any(plugins: Vec<(String, Self)>) -> Result<Self> {
        let mut all = Map::new();
        for (plugin, described) in plugins {
            for (name, definition) in described.definitions {
                if name.starts_with(PLUGINS_OWN) {
                    let choices = all.entry(name).or_insert_with(|| json!({ "anyOf": [] }));
                    let choices = choices["anyOf"].as_array_mut().context("a list of choices")?;
                    add_choice(choices, definition["anyOf"][0].clone(), &plugin);
                } else {
                    let known = all.entry(&name).or_insert_with(|| definition.clone());
                    ensure!(*known == definition, "two plugins have different types named {name}");
                }
            }
        }
        Ok(Self { definitions: all })
    }

    /// The schema of a file, whose tables may be layers that are not complete by themselves.
    pub fn for_editors(mut self) -> Value {
        self.definitions.values_mut().for_each(layered::loosen);
        json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "A recipe of host",
            "allOf": [reference(ROOT)],
            "required": ["plugin", "members"],
            "definitions": self.definitions,
        })
    }

    /// A reference page, in Markdown.
    pub fn page(&self) -> String {
        page::of(&self.definitions)
    }

    /// Those that are gone before a plugin sees the recipe.
    fn add_hosts_keys(&mut self) -> Result<()> {
        let mut generator = SchemaSettings::draft07().into_generator();
        let source = generator.subschema_for::<Credit>().to_value();
        self.definitions.extend(generator.take_definitions(true));
        let named = |name| json!({ "type": "object", "additionalProperties": reference(name) });
        let texts = json!({ "type": "array", "items": { "type": "string" } });
        for (table, key, mut schema, meaning) in [
            (
                ROOT,
                "plugin",
                json!({ "type": "string" }),
                "A plugin's name, or the path of its folder or of its library.",
            ),
            (ROOT, "source", source, "Whose solution it is, and what it scored."),
            (ROOT, "defaults", reference("Member"), "What every member starts from."),
            (ROOT, "presets", named("Member"), "Named parts of members, for their `use`."),
            (ROOT, "profiles", named(ROOT), "Named changes to the whole file, for `--profile`."),
            ("Member", "use", texts, "The presets that are laid over the defaults, in order."),
        ] {
            schema["description"] = json!(meaning);
            let keys = self.definitions.get_mut(table).and_then(|it| it.get_mut("properties"));
            let keys = keys.and_then(Value::as_object_mut);
            keys.with_context(|| format!("the plugin's schema lacks {table}"))?
                .insert(key.into(), schema);
        }
        // The SDK reads an absent `ensemble` as an empty one.
        if let Some(required) = self.definitions[ROOT]["required"].as_array_mut() {
            required.retain(|key| key != "ensemble");
            required.push(json!("plugin"));
        }
        Ok(())
    }
}

/// A choice's title lists the plugins that take it.
fn add_choice(choices: &mut Vec<Value>, mut own: Value, plugin: &str) {
    if let Some(same) = choices.iter_mut().find(|choice| choice["$ref"] == own["$ref"]) {
        same["title"] = json!(format!("{}, {plugin}", same["title"].as_str().unwrap_or_default()));
    } else {
        own["title"] = json!(plugin);
        choices.push(own);
    }
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{name}") })
}

/// The schemas that a schema holds directly.
fn parts(schema: &mut Value) -> Vec<&mut Value> {
    let mut parts = Vec::new();
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("properties" | "patternProperties", Value::Object(keys)) => {
                parts.extend(keys.values_mut());
            }
            ("allOf" | "anyOf" | "oneOf" | "items", Value::Array(list)) => parts.extend(list),
            ("items" | "additionalProperties", part @ Value::Object(_)) => parts.push(part),
            _ => {}
        }
    }
    parts
}

/// TOML has no null, and editors do not know Rust's kinds of number.
fn fit_to_toml(schema: &mut Value) {
    parts(schema).into_iter().for_each(fit_to_toml);
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, value| keyword != "format" && !value.is_null());
    if let Some(default) = keywords.get_mut("default") {
        drop_nulls(default);
    }
    let has_default = keywords.contains_key("default");
    if let Some(Value::String(text)) = keywords.get_mut("description") {
        *text = plain(text, has_default);
    }
    if let Some(Value::Array(types)) = keywords.get("type")
        && let [only, null] = &types[..]
        && null == "null"
    {
        keywords.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(choices)) = keywords.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
    }
}

/// A doc comment on one line, without its example, its links, or a default that is shown beside it.
fn plain(comment: &str, has_default: bool) -> String {
    let prose = comment.split("```").next().unwrap_or_default();
    let line = prose.split_whitespace().collect::<Vec<_>>().join(" ");
    let shortened = line.split_once(" The default is ").filter(|_| has_default);
    shortened.map_or(&*line, |(start, _)| start).replace("[`", "`").replace("`]", "`")
}

fn drop_nulls(value: &mut Value) {
    if let Some(table) = value.as_object_mut() {
        table.retain(|_, value| !value.is_null());
        table.values_mut().for_each(drop_nulls);
    }
}

//! The JSON Schema of a recipe with complete members.
//!
//! The plugin's own types are definitions with fixed names, so the host can join several plugins'.

use std::path::Path;

use host_nn::ModelConfig;
use host_optim::LossConfig;
use host_tables::LabelSheet;
use host_vision::StepKind;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::recipe::Recipe;
pub use crate::traits::{Described, Maybe, Undescribed};
use crate::{Blend, Data, Plugin, Result};

/// The definition of each of [`Described::parts`], and the tables and keys that hold it.
const PARTS: [(&str, &[(&str, &str)]); 5] = [
    ("PluginData", &[("Recipe", "data")]),
    ("PluginModel", &[("Member", "model")]),
    ("PluginLoss", &[("Member", "loss"), ("Pretrain", "loss")]),
    ("PluginTrains", &[("Stage", "trains")]),
    ("PluginEnsemble", &[("Recipe", "ensemble")]),
];

/// The schema of a plugin's recipes.
pub(crate) fn of(described: &Described, kinds: &[StepKind]) -> Value {
    let mut generator = SchemaSettings::draft07().into_generator();
    let root = generator.subschema_for::<Recipe<Placeholder>>();
    let parts = described.parts.map(|describe| describe(&mut generator));
    let steps: Vec<_> = described.steps.iter().map(|describe| describe(&mut generator)).collect();
    let mut definitions = Value::from(generator.take_definitions(true));

    for ((name, places), part) in PARTS.into_iter().zip(parts) {
        definitions[name] = json!({ "anyOf": [part] });
        for (table, key) in places {
            let field = &mut definitions[table]["properties"][key];
            *field = json!({
                "$ref": format!("#/definitions/{name}"),
                "description": field["description"],
            });
        }
    }
    for (kind, step) in kinds.iter().zip(steps) {
        let mut step = step.to_value();
        step["properties"]["name"] = json!({ "const": kind.name() });
        step["properties"]["p"] = definitions["Step"]["oneOf"][0]["properties"]["p"].clone();
        if let Some(steps) = definitions["Step"]["oneOf"].as_array_mut() {
            steps.push(step);
        }
    }
    json!({ "$ref": root.get("$ref"), "definitions": definitions })
}

/// Types that have schemas, to describe all that is not the plugin's.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Placeholder;

impl Data for Placeholder {
    fn labels(&self) -> LabelSheet {
        unreachable!("it is only described")
    }

    fn demo(&self, _: &Path) -> Result<()> {
        unreachable!("it is only described")
    }
}

impl Plugin for Placeholder {
    type Data = Self;
    type Model = ModelConfig;
    type Train = LossConfig;
    type Ensemble = Blend;

    const SCHEMAS: Described =
        Described { parts: [<Maybe<Self> as Undescribed>::reference; 5], steps: &[] };
}

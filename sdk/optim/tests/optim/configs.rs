use std::fmt::Debug;

use host_optim::{LossConfig, OptimizerConfig, ScheduleConfig};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::reference::{facts, parse};

fn refusal<T: DeserializeOwned + Debug>(value: Value) -> String {
    serde_json::from_value::<T>(value).expect_err("a refusal").to_string()
}

/// Spoils each key of a valid config in turn: its name, and then its number.
fn assert_strict<T>(config: &Value, check: fn(&T) -> Result<(), String>)
where
    T: Serialize + DeserializeOwned + Debug,
{
    let full = serde_json::to_value(parse::<T>(config.clone())).expect("JSON");
    for table in ["", "/warm_up", "/decay"] {
        let Some(Value::Object(fields)) = full.pointer(table) else {
            continue;
        };
        let with = |key: &str, value: Value| {
            let mut spoiled = full.clone();
            spoiled.pointer_mut(table).expect("the table")[key] = value;
            spoiled
        };
        let message = refusal::<T>(with("typo", json!(1)));
        assert!(message.starts_with("unknown field `typo`, "), "{message}");
        for (key, _) in fields.iter().filter(|(_, value)| value.is_f64()) {
            for bad in [-1.0, 1e300] {
                let message = check(&parse(with(key, json!(bad)))).expect_err(key);
                assert!(message.contains(&format!("{key}` must be from ")), "{message}");
            }
        }
    }
}

#[test]
fn every_config_refuses_unknown_keys_and_numbers_out_of_range() {
    let list = |value: &Value| value.as_array().unwrap().clone();
    for config in list(&facts::<Value>("losses")["configs"]) {
        assert_strict(&config, LossConfig::check);
    }
    for case in list(&facts::<Value>("optimizers")["cases"]) {
        assert_strict(&case["config"], OptimizerConfig::check);
    }
    for case in list(&facts("schedules")) {
        assert_strict(&case["config"], ScheduleConfig::check);
    }
}

#[test]
fn a_refusal_names_the_choices_or_the_range() {
    assert_eq!(
        refusal::<OptimizerConfig>(json!({"name": "adam", "decai": 0.1})),
        "unknown field `decai`, expected one of `betas`, `epsilon`, `decay`"
    );
    assert_eq!(
        parse::<OptimizerConfig>(json!({"name": "adam", "betas": [0.9, 1]})).check().unwrap_err(),
        "`betas` must be from 0.0 to 0.999999, not 1.0"
    );
    assert_eq!(
        LossConfig::Taylor { smoothing: f64::NAN }.check().unwrap_err(),
        "`smoothing` must be from 0.0 to 1.0, not NaN"
    );
}

#[test]
fn the_defaults_are_cross_entropy_and_adam() {
    assert_eq!(LossConfig::default(), parse(json!({"name": "cross_entropy"})));
    assert_eq!(OptimizerConfig::default(), parse(json!({"name": "adam"})));
}

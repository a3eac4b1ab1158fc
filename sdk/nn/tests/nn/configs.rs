//! What a recipe may and may not say.

use host_nn::{BackboneConfig, Classifier, Input, ModelConfig, Parameters};
use host_random::Seed;
use serde_json::{Value, json};
use tch::Device;

fn parse(table: &str, value: Value) -> Result<ModelConfig, String> {
    let mut config = json!({ "backbone": { "name": "vit_tiny_patch16_224" } });
    config[table] = value;
    let config: ModelConfig = serde_json::from_value(config).map_err(|error| error.to_string())?;
    config.check().map(|()| config)
}

#[test]
fn mistakes_are_named() {
    #[rustfmt::skip]
    let mistakes = [
        ("heads", json!({}), "unknown field `heads`, expected one of"),
        ("backbone", json!({ "name": "resnet19" }), "unknown variant `resnet19`, expected one of `resnet18`, `resnet34`"),
        ("backbone", json!({ "name": "resnet18", "act": "mish" }), "unknown field `act`, expected one of"),
        ("backbone", json!({ "name": "convnext_tiny", "legacy_pooling": true }), "`legacy_pooling`"),
        ("head", json!({ "name": "linear", "droput": 0.1 }), "unknown field `droput`, expected one of"),
        ("head", json!({ "name": "linear", "pooling": "max" }), "unknown variant `max`"),
        ("head", json!({ "name": "linear", "hidden": 0 }), "head: `hidden` must be 1 to"),
        ("head", json!({ "name": "linear", "init_std": 0 }), "head: `init_std`"),
        ("head", json!({ "name": "dual_attention", "dropout": 1 }), "head: `dropout`"),
        ("head", json!({ "name": "multi_scale", "stages": [] }), "head: `stages`"),
        ("head", json!({ "name": "multi_scale", "stages": [0, 4] }), "head: `stages`"),
        ("head", json!({ "name": "multi_scale", "stages": [4, 4] }), "head: `stages`"),
        ("head", json!({ "name": "multi_scale", "stages": [2, 3] }), "head: `stages`"),
        ("drop_block", json!({ "size": 3 }), "unknown field `size`"),
        ("drop_block", json!({ "rate": -0.1 }), "drop_block: `rate`"),
        ("drop_block", json!({ "sizes": [] }), "drop_block: `sizes`"),
        ("drop_block", json!({}), "needs a convolutional backbone"),
        ("manifold_mixup", json!({ "sites": [5] }), "manifold_mixup: `sites`"),
        ("manifold_mixup", json!({ "alpha": 0 }), "manifold_mixup: `alpha`"),
    ];
    for (table, value, complaint) in mistakes {
        let message = parse(table, value).unwrap_err();
        assert!(message.contains(complaint), "{message}");
    }
}

#[test]
fn a_config_survives_being_written_and_has_no_nulls_for_toml_to_refuse() {
    let config = parse("manifold_mixup", json!({})).unwrap();
    let text = serde_json::to_string(&config).unwrap();
    assert!(!text.contains("null"), "{text}");
    assert_eq!(serde_json::from_str::<ModelConfig>(&text).unwrap(), config);
}

#[test]
fn impossible_inputs_and_outputs_are_errors() {
    let refusal = |name, channels, height, outputs: &[(&str, usize)]| {
        let scope = Parameters::new(Device::Cpu, Seed::new(0)).root();
        let config = ModelConfig::new(BackboneConfig::new(name));
        let input = Input { channels, height, width: 64 };
        Classifier::new(&scope, &config, input, outputs).unwrap_err().to_string()
    };
    assert!(refusal("convnext_atto", 3, 31, &[("a", 1)]).contains("sides of 32 to"));
    assert!(refusal("vit_base_patch32_224", 3, 1 << 40, &[("a", 1)]).contains("sides of 32 to"));
    assert!(refusal("resnet18", 0, 64, &[("a", 1)]).contains("channels"));
    assert!(refusal("resnet18", 3, 64, &[]).contains("at least one output"));
    assert!(refusal("resnet18", 3, 64, &[("a", 0)]).contains("`a` must have 1 to"));
    assert!(refusal("resnet18", 3, 64, &[("a", 1), ("a", 2)]).contains("a name of its own"));
}

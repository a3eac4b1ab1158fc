//! Checkpoints that need converting, and ones that must be refused.

use std::path::Path;

use host_nn::{Parameters, Part, tensor_file};
use serde_json::json;
use tch::Tensor;

use crate::support::{
    THREE_OUTPUTS, assert_close, build, changed, expected, noise, read, snapshot,
};

#[test]
fn stems_and_position_embeddings_are_converted_as_in_timm() {
    let timm = read(&expected().join("square_vit.results"));
    for (key, channels, rule) in [("sum", 1, "sum"), ("mean", 1, "mean"), ("five", 5, "sum")] {
        let config = json!({ "backbone": { "name": "vit_tiny_patch16_224", "one_channel": rule } });
        let (parameters, model) = build(&config, [channels, 384, 96], &THREE_OUTPUTS);
        model.load_backbone(&expected().join("square_vit.weights")).unwrap();
        let loaded = snapshot(&parameters);
        assert_close(&loaded["patch_embed.proj.weight"], &timm[key], key);
        assert_close(&loaded["pos_embed"], &timm["positions"], "positions");
    }
}

/// Writes a checkpoint in which every value differs from the model's.
fn write_shifted(parameters: &Parameters, path: &Path, edit: impl Fn(&mut Vec<(String, Tensor)>)) {
    let shift = |(name, tensor): (String, Tensor)| (name, tensor + 1.0);
    let mut tensors = parameters.tensors().into_iter().map(shift).collect();
    edit(&mut tensors);
    tensor_file::write(path, &tensors).expect("a writable folder");
}

#[test]
fn a_file_trained_here_gives_its_backbone_and_not_its_heads() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let config = json!({ "backbone": { "name": "demo_resnet" } });
    let (parameters, model) = build(&config, [1, 32, 32], &THREE_OUTPUTS);
    write_shifted(&parameters, file.path(), |tensors| {
        tensors.push(("combiner.weight".into(), noise(&[3])));
    });
    let before = snapshot(&parameters);
    model.load_backbone(file.path()).unwrap();
    let body: Vec<_> = before.keys().filter(|name| Part::of(name) == Part::Body).cloned().collect();
    assert_eq!(changed(&parameters, &before), body);
}

#[test]
fn weights_that_do_not_fit_are_refused_by_name_and_change_nothing() {
    type Edit = fn(&mut Vec<(String, Tensor)>);
    let edits: [(Edit, &str); 4] = [
        (
            |all| all.retain(|(name, _)| name != "layer4.0.bn2.running_var"),
            "`layer4.0.bn2.running_var` is missing",
        ),
        (|all| all[0].1 = noise(&[5]), "`bn1.bias` has the shape [5] where the model needs [16]"),
        (|all| all[4].1 = noise(&[16, 3, 3, 3]), "`conv1.weight` has the shape"),
        (
            |all| all.push(("layer1.1.conv1.weight".into(), noise(&[1]))),
            "`layer1.1.conv1.weight` has no place",
        ),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    let config = json!({ "backbone": { "name": "demo_resnet" } });
    let (parameters, model) = build(&config, [1, 32, 32], &THREE_OUTPUTS);
    let before = snapshot(&parameters);
    for (edit, complaint) in edits {
        write_shifted(&parameters, file.path(), edit);
        let message = model.load_backbone(file.path()).unwrap_err().to_string();
        assert!(message.contains(complaint), "{message}");
        assert!(message.starts_with(file.path().to_str().unwrap()), "{message}");
        assert_eq!(changed(&parameters, &before), [""; 0]);
    }
}

#[test]
fn the_original_classifier_needs_a_head_of_its_form() {
    let weights = expected().join("convnext.weights");
    let config = json!({ "backbone": { "name": "convnext_atto" } });
    for (outputs, complaint) in [
        (&THREE_OUTPUTS[..], "needs one output"),
        (&[("classes", 5)], "`head.fc.weight` has the shape"),
    ] {
        let (_, model) = build(&config, [3, 32, 32], outputs);
        let message = model.load_original_head(&weights).unwrap_err().to_string();
        assert!(message.contains(complaint), "{message}");
    }
}

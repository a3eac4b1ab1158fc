//! Names, outputs and gradients against timm, and heads against their formulas.

use std::collections::BTreeMap;

use host_nn::{Backbone, BackboneConfig, Input, Parameters, Pass, tensor_file};
use host_random::Seed;
use serde::Deserialize;
use serde_json::{Value, json};
use tch::{Device, Kind, Tensor};

use crate::support::{
    TOLERANCE, assert_close, build, error, expected, logits, magnitude, read, read_json, step,
};

#[test]
fn every_backbone_has_timms_names_shapes_and_count() {
    #[derive(Deserialize)]
    struct Timm {
        side: usize,
        count: usize,
        shapes: BTreeMap<String, Vec<i64>>,
    }
    let table: BTreeMap<String, Timm> = read_json(&expected().join("shapes.json"));
    for name in BackboneConfig::names().iter().filter(|name| !name.starts_with("demo_")) {
        let timm = &table[name];
        let parameters = Parameters::new(Device::Cpu, Seed::new(0));
        let input = Input { channels: 3, height: timm.side, width: timm.side };
        Backbone::new(&parameters.root(), &BackboneConfig::new(name), input).unwrap();
        let shape = |(name, tensor): (String, Tensor)| (name, tensor.size());
        let shapes: BTreeMap<_, _> = parameters.tensors().into_iter().map(shape).collect();
        assert_eq!(shapes, timm.shapes, "{name}");
        assert_eq!(parameters.count(), timm.count, "{name}");
    }
}

#[test]
fn the_bengali_model_has_its_published_size() {
    let config = json!({
        "backbone": { "name": "seresnext50_32x4d", "legacy_pooling": true, "one_channel": "mean" },
        "head": { "name": "linear", "pooling": "sse", "hidden": 1024, "dropout": 0.5, "init_std": 0.01 },
    });
    let outputs = [("root", 168), ("vowel", 11), ("consonant", 7)];
    let (parameters, model) = build(&config, [1, 128, 224], &outputs);
    assert_eq!(parameters.count(), 31_995_949);

    let images = Tensor::zeros([1, 1, 128, 224], (Kind::Float, Device::Cpu));
    let maps = tch::no_grad(|| model.backbone().forward(&images, &Pass::evaluation()));
    assert_eq!(maps.size(), [1, 2048, 4, 7]);

    let tensors: BTreeMap<_, _> = parameters.tensors().into_iter().collect();
    let deviation =
        |name: &str| tensors[&format!("heads.outputs.root.{name}")].std(true).double_value(&[]);
    assert!((deviation("hidden.weight") / 0.01 - 1.0).abs() < 0.01);
    assert!((deviation("fc.weight") / 0.01 - 1.0).abs() < 0.01);
    assert!((deviation("pool.gate.weight") * 2048_f64.sqrt() - 1.0).abs() < 0.06);
    assert_eq!(deviation("fc.bias"), 0.0);
}

#[test]
fn published_checkpoints_give_timms_logits() {
    let folder = host_testing::reference("sdk/nn/tests/reference/checkpoints.py");
    let timm = read(&folder.join("logits"));
    for name in ["resnet18", "resnet50", "efficientnet_b0"] {
        let config = json!({ "backbone": { "name": name } });
        let (_, model) = build(&config, [3, 96, 131], &[("imagenet", 1000)]);
        model.load_original_head(&folder.join(name).join("model.safetensors")).unwrap();
        let found = tch::no_grad(|| logits(&model, &timm["images"], &Pass::evaluation()));
        println!("{name}: logits {:.1e}", error(&found, &timm[name]));
        assert_close(&found, &timm[name], name);
    }
}

#[derive(Deserialize)]
struct Case {
    config: Value,
    shape: [usize; 3],
    outputs: Vec<(String, usize)>,
    double: bool,
}

#[expect(clippy::print_stdout, reason = "the docs quote these errors")]
fn check_case(name: &str) {
    let folder = expected();
    let case = &read_json::<BTreeMap<String, Case>>(&folder.join("cases.json"))[name];
    let outputs: Vec<_> = case.outputs.iter().map(|(name, size)| (name.as_str(), *size)).collect();
    let (parameters, model) = build(&case.config, case.shape, &outputs);
    let weights = folder.join(format!("{name}.weights"));
    match case.config.get("head") {
        Some(_) => parameters.assign(&tensor_file::read(&weights).expect("weights")),
        None => model.load_original_head(&weights),
    }
    .expect("the weights fit");
    if case.double {
        for (_, mut tensor) in parameters.tensors() {
            tensor.set_data(&tensor.detach().to_kind(Kind::Double));
        }
    }

    let results = read(&folder.join(format!("{name}.results")));
    let without_gradients = tch::no_grad(|| model.forward(&results["images"], &Pass::evaluation()));
    let first = &results[&format!("evaluation.output.{}", outputs[0].0)];
    assert_close(&without_gradients.heads[0], first, "inference");

    for (mode, pass) in [("evaluation", Pass::evaluation()), ("training", step(0))] {
        let mut losses = Vec::new();
        for (found, (output, _)) in
            model.forward(&results["images"], &pass).heads.iter().zip(&outputs)
        {
            let key = format!("{mode}.output.{output}");
            println!("{name}: {key} {:.1e}", error(found, &results[&key]));
            assert_close(found, &results[&key], &key);
            losses.push((found * &results[&format!("probe.{output}")]).sum(None));
        }
        Tensor::stack(&losses, 0).sum(None).backward();
        let (error, worst) =
            worst_gradient(&parameters, |name| &results[&format!("{mode}.gradient.{name}")]);
        println!("{name}: {mode} gradients {error:.1e}");
        assert!(error < TOLERANCE, "in {mode}, the gradient of {worst} is off by {error:e}");
    }
    for (name, tensor) in parameters.tensors().iter().filter(|(name, _)| name.contains("running_"))
    {
        assert_close(tensor, &results[&format!("statistic.{name}")], name);
    }
}

/// Compares and clears every gradient, and returns the largest relative error with its name.
fn worst_gradient<'a>(
    parameters: &Parameters,
    expected: impl Fn(&str) -> &'a Tensor,
) -> (f64, String) {
    let learnable = parameters.learnable();
    let mut sizes: Vec<f64> = learnable.iter().map(|(name, _)| magnitude(expected(name))).collect();
    sizes.sort_by(f64::total_cmp);
    let typical = sizes[sizes.len() / 2];
    let compare = |(name, mut tensor): (String, Tensor)| {
        let spacing = (tensor.numel() as i64 / 1024) | 1;
        let found = tensor.grad().flatten(0, -1).slice(0, 0, None, spacing);
        let difference = magnitude(&(found - expected(&name)));
        tensor.zero_grad();
        // A bias that a batch norm cancels has only rounding noise for a gradient.
        let own = magnitude(expected(&name));
        (difference / if own < 1e-4 * typical { typical } else { own }, name)
    };
    let errors = learnable.into_iter().map(compare);
    errors.max_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).expect("parameters")
}

macro_rules! cases {
    ($($name:ident),*) => {
        mod outputs_and_gradients_agree {
            $(#[test]
            fn $name() {
                super::check_case(stringify!($name));
            })*
        }
    };
}

cases!(
    resnet,
    seresnext,
    efficientnet,
    tf_efficientnet,
    vit,
    convnext,
    sse,
    gem,
    multi_scale,
    dual_attention,
    vit_sse,
    convnext_sse
);

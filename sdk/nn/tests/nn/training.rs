//! Freezing, randomness and learning.

use std::collections::BTreeSet;

use host_nn::{Dropout, Layer, Parameters, Part, Pass, STAGES};
use host_random::Seed;
use serde_json::{Value, json};
use tch::{Device, Kind, Tensor};

use crate::support::{THREE_OUTPUTS, build, changed, descend, logits, noise, snapshot, step};

fn regularized(head: &Value) -> Value {
    json!({
        "backbone": { "name": "demo_resnet" },
        "head": head,
        "drop_block": { "sizes": [3, 2] },
        "manifold_mixup": {},
    })
}

fn heads(dropout: f64) -> [Value; 3] {
    [
        json!({ "name": "linear", "pooling": "gem", "hidden": 8, "dropout": dropout }),
        json!({ "name": "multi_scale", "dropout": dropout }),
        json!({ "name": "dual_attention", "dropout": dropout }),
    ]
}

#[test]
fn a_frozen_model_trains_as_it_evaluates() {
    let images = noise(&[4, 3, 32, 40]);
    for head in heads(0.5) {
        let (parameters, model) = build(&regularized(&head), [3, 32, 40], &THREE_OUTPUTS);
        parameters.train_only(|_| false);
        let before = snapshot(&parameters);
        assert_eq!(logits(&model, &images, &step(0)), logits(&model, &images, &Pass::evaluation()));
        assert_eq!(model.forward(&images, &step(0)).mixed, None);
        assert_eq!(changed(&parameters, &before), [""; 0]);
    }
}

#[test]
fn a_step_moves_only_the_chosen_part() {
    let images = noise(&[4, 3, 32, 40]);
    for head in heads(0.1) {
        let (parameters, model) = build(&regularized(&head), [3, 32, 40], &THREE_OUTPUTS);
        let moved = |chosen: &dyn Fn(&str) -> bool| {
            parameters.train_only(chosen);
            let before = snapshot(&parameters);
            descend(&parameters, &logits(&model, &images, &step(0)).square().mean(None), 0.01);
            changed(&parameters, &before)
        };
        let last = moved(&|name| model.is_last_layer(name));
        let last_layers = snapshot(&parameters).into_keys().filter(|name| name.contains(".fc."));
        assert_eq!(last, last_layers.collect::<Vec<_>>());

        let head = moved(&|name| Part::of(name) == Part::Head);
        assert!(head.iter().all(|name| name.starts_with("heads.") && !name.contains("mixup")));
        assert!(last.iter().all(|name| head.contains(name)));

        let all = moved(&|_| true);
        for name in ["conv1.weight", "bn1.running_mean", "heads.mixup.calibration"] {
            assert!(all.iter().any(|moved| moved == name), "{name}");
        }
    }
}

#[test]
fn a_training_pass_depends_on_its_seed_alone() {
    let (_, model) = build(&regularized(&heads(0.5)[0]), [3, 32, 40], &THREE_OUTPUTS);
    let images = noise(&[4, 3, 32, 40]);
    let first = logits(&model, &images, &step(0));
    assert_ne!(first, logits(&model, &images, &step(1)));
    assert_eq!(first, logits(&model, &images, &step(0)));
}

#[test]
fn dropout_drops_its_rate_and_keeps_the_mean() {
    let scope = Parameters::new(Device::Cpu, Seed::new(0)).root();
    let ones = Tensor::ones([200, 200], (Kind::Float, Device::Cpu));
    let drop = |name, pass| Dropout::new(&scope.child(name), 0.3).forward(&ones, &pass);
    let dropped = drop("a", step(0));
    assert!((dropped.eq(0.0).mean(Kind::Float).double_value(&[]) - 0.3).abs() < 0.01);
    assert!((dropped.mean(None).double_value(&[]) - 1.0).abs() < 0.015);
    assert_ne!(dropped, drop("b", step(0)));
    assert_eq!(ones, drop("a", Pass::evaluation()));
}

#[test]
fn mixup_draws_every_site_and_a_folded_uniform_weight() {
    let config =
        json!({ "backbone": { "name": "demo_resnet" }, "manifold_mixup": { "sites": [0, 1, 3] } });
    let (parameters, model) = build(&config, [1, 8, 8], &THREE_OUTPUTS);
    let is_calibration = |name: &str| name == "heads.mixup.calibration";
    parameters.train_only(|name| is_calibration(name) || name == "bn1.bias");
    let (_, mut calibration) = parameters.trainable().remove(1);
    let images = noise(&[8, 1, 8, 8]);
    let (mut sites, mut total) = (BTreeSet::new(), 0.0);
    for number in 0..100 {
        let output = model.forward(&images, &step(number));
        output.heads[0].square().sum(None).backward();
        sites.insert(calibration.grad().abs().argmax(0, false).int64_value(&[]));
        calibration.zero_grad();
        let mixed = output.mixed.unwrap();
        assert_eq!(BTreeSet::from_iter(mixed.partners), (0..8).collect());
        assert!((0.5..=1.0).contains(&mixed.weight));
        total += mixed.weight;
    }
    assert_eq!(sites.len(), 3);
    assert!((total / 100.0 - 0.75).abs() < 0.05, "{total}");
}

#[test]
fn the_demo_backbones_learn_from_scratch() {
    let classes = Tensor::arange(16, (Kind::Int64, Device::Cpu)).remainder(3);
    let targets = classes.one_hot(3).to_kind(Kind::Float);
    let images = noise(&[16, 3, 32, 32]) + targets.view([16, 3, 1, 1]);
    for name in ["demo_resnet", "demo_efficientnet"] {
        let (parameters, model) =
            build(&json!({ "backbone": { "name": name } }), [3, 32, 32], &[("class", 3)]);
        let train = |number| {
            let loss = logits(&model, &images, &step(number)).cross_entropy_for_logits(&classes);
            descend(&parameters, &loss, 0.02)
        };
        let losses: Vec<f64> = (0..30).map(train).collect();
        assert!(losses[29] < losses[0] / 3.0, "{name}: {losses:?}");
    }
}

#[test]
fn any_size_and_batch_gives_finite_channels_last_maps() {
    let mut draws = Seed::new(3).draws();
    for name in ["demo_resnet", "demo_efficientnet", "tf_efficientnet_b0"] {
        let backbone = json!({ "name": name, "legacy_pooling": name == "demo_resnet" });
        let config =
            json!({ "backbone": backbone, "head": { "name": "dual_attention" }, "drop_block": {} });
        let (parameters, model) = build(&config, [1, 4, 4], &THREE_OUTPUTS);
        for (samples, longest) in [(1, 1), (1, 40), (2, 8), (3, 70)] {
            let images = noise(&[samples, 1, 4 + draws.below(longest), 4 + draws.below(longest)]);
            for pass in [step(0), Pass::evaluation()] {
                let mut maps = model.backbone().stem(&images.contiguous(), &pass);
                for stage in 1..=STAGES {
                    assert!(
                        maps.permute([0, 2, 3, 1]).is_contiguous(),
                        "{name}, before stage {stage}"
                    );
                    maps = model.backbone().stage(stage, &maps, &pass);
                    assert_eq!(maps.size()[1], model.backbone().channels(stage) as i64);
                }
                assert!(is_finite(&logits(&model, &images, &pass)), "{name} {:?}", images.size());
            }
        }
        assert!(parameters.tensors().iter().all(|(_, tensor)| is_finite(tensor)), "{name}");
    }
}

fn is_finite(tensor: &Tensor) -> bool {
    tensor.isfinite().all().int64_value(&[]) == 1
}

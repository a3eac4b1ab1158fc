//! Models trained here, run again in Python.

use std::collections::BTreeMap;
use std::path::Path;

use host_nn::{Parameters, tensor_file};
use serde_json::{Value, json};
use tch::{Kind, Tensor};

use crate::support::{THREE_OUTPUTS, assert_close, build, descend, logits, noise, read, step};

/// What Python is to do, and what it must find.
struct Job {
    description: Value,
    results: Vec<(&'static str, Tensor)>,
}

fn export(folder: &Path, name: &str, parameters: &Parameters, inputs: &[(String, Tensor)]) {
    let write =
        |suffix, tensors| tensor_file::write(&folder.join(format!("{name}.{suffix}")), tensors);
    let weights = parameters.tensors();
    write("weights", &weights[..]).and(write("inputs", inputs)).expect("a writable folder");
}

fn trained_features(folder: &Path, name: &str) -> Job {
    let config = json!({ "backbone": { "name": name } });
    let (parameters, model) = build(&config, [3, 48, 64], &THREE_OUTPUTS);
    let images = noise(&[4, 3, 48, 64]);
    for number in 0..2 {
        let loss = (logits(&model, &images, &step(number)) - 1.0).square().mean(None);
        descend(&parameters, &loss, 0.01);
    }
    let results = vec![("features", model.embed(&images))];
    export(folder, name, &parameters, &[("images".into(), images)]);
    Job { description: json!({ "config": config }), results }
}

/// A training step with DropBlock and mixup. Python is given the same random draws.
fn regularized_step(folder: &Path, name: &str, site: usize) -> Job {
    let config = json!({
        "backbone": { "name": "demo_efficientnet" },
        "head": { "name": "multi_scale", "stages": [2, 3, 4] },
        "drop_block": { "rate": 0.2, "sizes": [10, 5, 4] },
        "manifold_mixup": { "sites": [site] },
    });
    let (parameters, model) = build(&config, [1, 70, 96], &THREE_OUTPUTS);
    let mut calibration =
        BTreeMap::from_iter(parameters.learnable())["heads.mixup.calibration"].shallow_clone();
    let _ = tch::no_grad(|| calibration.fill_(0.7));

    let (images, pass) = (noise(&[6, 1, 70, 96]), step(site as u64));
    let uniform = [0, 1, 2].map(|place| {
        let mut draws = pass.draws(&format!("drop_block.{place}")).expect("a training pass");
        Tensor::from_slice(&(0..6 * 35 * 48).map(|_| draws.unit()).collect::<Vec<_>>())
    });
    let inputs =
        [("images".into(), images.shallow_clone()), ("uniform".into(), Tensor::stack(&uniform, 0))];
    export(folder, name, &parameters, &inputs);

    let output = model.forward(&images, &pass);
    let (logits, mixed) = (Tensor::cat(&output.heads, 1), output.mixed.expect("a mix"));
    logits.square().sum(Kind::Float).backward();
    let description = json!({
        "config": config, "outputs": THREE_OUTPUTS,
        "site": site, "partners": mixed.partners, "weight": mixed.weight,
    });
    Job { description, results: vec![("logits", logits), ("calibration", calibration.grad())] }
}

fn check_in_python(folder: &Path, jobs: &BTreeMap<&str, Job>) {
    let descriptions: BTreeMap<_, _> =
        jobs.iter().map(|(name, job)| (name, &job.description)).collect();
    std::fs::write(folder.join("jobs.json"), json!(descriptions).to_string())
        .expect("a writable folder");
    let script = host_testing::workspace().join("sdk/nn/tests/reference/exported.py");
    host_testing::succeed(host_testing::python().arg(script).arg(folder));
    for (name, job) in jobs {
        let python = read(&folder.join(format!("{name}.results")));
        for (key, found) in &job.results {
            assert_close(found, &python[*key], &format!("{name}: {key}"));
        }
    }
}

#[test]
fn trained_weights_give_the_same_features_in_timm() {
    let folder = tempfile::tempdir().unwrap();
    let names = ["resnet18", "tf_efficientnet_b0", "vit_tiny_patch16_224", "convnext_atto"];
    let jobs = names.map(|name| (name, trained_features(folder.path(), name)));
    check_in_python(folder.path(), &jobs.into());
}

#[test]
fn drop_block_and_manifold_mixup_follow_their_formulas() {
    let folder = tempfile::tempdir().unwrap();
    let sites = [("input", 0), ("stage_2", 2), ("stage_3", 3)];
    let jobs = sites.map(|(name, site)| (name, regularized_step(folder.path(), name, site)));
    check_in_python(folder.path(), &jobs.into());
}

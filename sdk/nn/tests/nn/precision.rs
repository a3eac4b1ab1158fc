//! Mixed precision and the process-wide switches.

use std::panic::catch_unwind;

use host_nn::{Linear, Parameters, Pass, Precision};
use host_random::Seed;
use host_runtime as runtime;
use serde_json::json;
use tch::{Device, Kind, Tensor};

use crate::support::{THREE_OUTPUTS, build, descend, error, logits, noise, step};

fn product_kind() -> Kind {
    noise(&[2, 2]).matmul(&noise(&[2, 2])).kind()
}

#[test]
fn autocast_nests_and_ends_even_in_a_panic() {
    runtime::autocast(Device::Cpu, Precision::Bfloat16, || {
        assert_eq!(runtime::autocast(Device::Cpu, Precision::Float16, product_kind), Kind::Half);
        assert_eq!(runtime::autocast(Device::Cpu, Precision::Float32, product_kind), Kind::Float);
        assert_eq!(product_kind(), Kind::BFloat16);
    });
    assert!(
        catch_unwind(|| runtime::autocast(Device::Cpu, Precision::Bfloat16, || panic!(
            "in a pass"
        )))
        .is_err()
    );
    assert_eq!(product_kind(), Kind::Float);
    assert_eq!(runtime::autocast(Device::Cuda(0), Precision::Float16, product_kind), Kind::Float);
}

#[test]
fn autocast_sees_each_update_of_a_weight() {
    let parameters = Parameters::new(Device::Cpu, Seed::new(0));
    let (layer, input) = (Linear::new(&parameters.root(), 4, 4), noise(&[3, 4]));
    let loss = || {
        runtime::autocast(Device::Cpu, Precision::Bfloat16, || layer.forward(&input))
            .square()
            .mean(Kind::Float)
    };
    let first = tch::no_grad(loss).double_value(&[]);
    assert_eq!(descend(&parameters, &loss(), 0.2), first);
    assert!(loss().double_value(&[]) < 0.9 * first);
}

#[test]
fn mixed_precision_gives_float32_outputs_near_the_exact_ones() {
    let models = [
        json!({ "backbone": { "name": "demo_resnet" }, "head": { "name": "dual_attention" }, "drop_block": {} }),
        json!({ "backbone": { "name": "demo_efficientnet" }, "head": { "name": "linear", "pooling": "gem" } }),
        json!({ "backbone": { "name": "vit_tiny_patch16_224" }, "head": { "name": "multi_scale" }, "manifold_mixup": { "sites": [2] } }),
        json!({ "backbone": { "name": "convnext_atto" }, "head": { "name": "linear", "pooling": "sse", "hidden": 8 } }),
    ];
    let images = noise(&[4, 3, 32, 48]);
    for config in models {
        let (parameters, model) = build(&config, [3, 32, 48], &THREE_OUTPUTS);
        for precision in [Precision::Bfloat16, Precision::Float16] {
            let run =
                |pass| runtime::autocast(Device::Cpu, precision, || model.forward(&images, &pass));
            let trained = run(step(0)).heads;
            assert!(trained.iter().all(|values| values.kind() == Kind::Float));
            Tensor::cat(&trained, 1).square().mean(None).backward();
            for (name, tensor) in parameters.learnable() {
                assert!(tensor.grad().sum(None).double_value(&[]).is_finite(), "{name}");
            }
            let exact = logits(&model, &images, &Pass::evaluation());
            let error = error(&Tensor::cat(&run(Pass::evaluation()).heads, 1), &exact);
            assert!(error > 0.0 && error < 0.05, "{config} in {precision:?}: {error}");
        }
    }
}

#[test]
fn configuring_refuses_operations_that_are_not_deterministic() {
    runtime::configure(1);
    assert_eq!(tch::get_num_threads(), 1);
    let refusal = noise(&[4]).f_put(&Tensor::from_slice(&[0_i64, 0]), &noise(&[2]), false);
    assert!(refusal.unwrap_err().to_string().contains("deterministic"));
}

#[test]
fn the_runtime_names_its_build_and_instructions() {
    let (build, instructions) = (runtime::build(), runtime::instruction_set());
    println!("{build} on {instructions}");
    assert!(build.starts_with("2.11.0 commit "), "{build}");
    assert!(!instructions.is_empty() && !build.contains(&instructions));
}

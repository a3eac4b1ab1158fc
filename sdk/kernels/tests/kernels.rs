//! Each kernel beside libtorch's own operations in float64, forward and backward, on random shapes.
#![cfg(test)]

use host_kernels::{AdaptiveStep, Curve, Depthwise, activate_in_place, gated, normalize};
use host_random::{Draws, Seed};
use tch::{Kind, Tensor};

const CURVES: [Curve; 4] = [Curve::Identity, Curve::Relu, Curve::Silu, Curve::Mish];

fn random(shape: &[i64], draws: &mut Draws) -> Tensor {
    let values: Vec<_> =
        (0..shape.iter().product()).map(|_| draws.uniform(-2.0, 2.0) as f32).collect();
    Tensor::from_slice(&values).view(shape)
}

/// One in five is large enough for several jobs and bands. Half are not channels-last.
fn random_maps(draws: &mut Draws) -> Tensor {
    let most = if draws.chance(0.2) { 70 } else { 12 };
    let [images, height, width, channels] =
        [3, most, most, 70].map(|most| 1 + draws.below(most) as i64);
    let maps = random(&[images, height, width + 1, channels], draws).permute([0, 3, 1, 2]);
    if draws.chance(0.5) { maps.contiguous() } else { maps }
}

fn bend(curve: Curve, values: &Tensor) -> Tensor {
    match curve {
        Curve::Identity => values.shallow_clone(),
        Curve::Relu => values.relu(),
        Curve::Silu => values.silu(),
        Curve::Mish => values.mish(),
    }
}

/// The output, then the gradient of each input.
fn results(inputs: &[Tensor], kind: Kind, function: impl Fn(&[Tensor]) -> Tensor) -> Vec<Tensor> {
    let inputs: Vec<_> =
        inputs.iter().map(|it| it.to_kind(kind).detach().set_requires_grad(true)).collect();
    let output = function(&inputs);
    (&output * random(&output.size(), &mut Seed::new(1).draws())).sum(None).backward();
    [output.detach()].into_iter().chain(inputs.iter().map(Tensor::grad)).collect()
}

#[track_caller]
fn assert_close(found: &Tensor, expected: &Tensor, tolerance: f64) {
    assert_eq!(found.size(), expected.size());
    let error =
        (found - expected).norm().double_value(&[]) / expected.norm().double_value(&[]).max(0.1);
    assert!(error < tolerance, "{error} on {:?}", found.size());
}

#[track_caller]
fn agree(
    inputs: &[Tensor],
    tolerance: f64,
    kernel: impl Fn(&[Tensor]) -> Tensor,
    reference: impl Fn(&[Tensor]) -> Tensor,
) {
    for (found, expected) in
        results(inputs, Kind::Float, kernel).iter().zip(results(inputs, Kind::Double, reference))
    {
        assert_close(found, &expected, tolerance);
    }
}

#[test]
fn a_norm_with_residual_and_activation_agrees_also_far_from_zero() {
    let mut draws = Seed::new(0).draws();
    for case in 0..64 {
        let (curve, adds, is_far) = (CURVES[case % 4], case % 8 < 4, case >= 48);
        let maps = random_maps(&mut draws) + if is_far { 1e3 } else { 0.0 };
        let (shape, channels) = (maps.size(), maps.size()[1]);
        let mut inputs =
            vec![maps, random(&[channels], &mut draws) * 3, random(&[channels], &mut draws)];
        inputs.extend(adds.then(|| random(&shape, &mut draws)));
        let kernel = |it: &[Tensor]| normalize(&it[0], [&it[1], &it[2]], 1e-2, it.get(3), curve).0;
        let reference = |it: &[Tensor]| {
            let normed =
                it[0].batch_norm(Some(&it[1]), Some(&it[2]), None, None, true, 0.0, 1e-2, false);
            bend(curve, &it.get(3).map_or(normed.shallow_clone(), |residual| &normed + residual))
        };
        // A rounded mean moves a few values across ReLU's corner.
        let tolerance =
            [[1e-5, 2e-4], [5e-3, 2e-2]][usize::from(curve == Curve::Relu)][usize::from(is_far)];
        agree(&inputs, tolerance, kernel, reference);

        let statistics = normalize(&inputs[0], [&inputs[1], &inputs[2]], 0.0, None, curve).1;
        let (variance, mean) =
            inputs[0].to_kind(Kind::Double).var_mean_dim(&[0, 2, 3][..], false, false);
        assert_close(&statistics.mean, &mean, 1e-5);
        assert_close(&statistics.variance, &variance, 1e-5);
    }
}

#[test]
fn activations_hold_over_their_whole_range_and_keep_nan() {
    let line =
        Tensor::linspace(-100, 100, 4_001, (Kind::Float, tch::Device::Cpu)).view([1, 1, 1, -1]);
    let [scale, shift] = [0.5_f32, 1.0].map(|value| Tensor::from_slice(&[value]));
    for curve in CURVES {
        let found = activate_in_place(line.copy(), [&scale, &shift], Some(&line), curve);
        let expected = bend(curve, &(line.to_kind(Kind::Double) * 1.5 + 1.0));
        assert!(found.to_kind(Kind::Double).allclose(&expected, 1e-6, 1e-6, false), "{curve:?}");
        let spoiled = activate_in_place(&line * f64::NAN, [&scale, &shift], None, curve);
        assert_eq!(spoiled.isnan().all().int64_value(&[]), 1);
    }
}

#[test]
fn depthwise_convolutions_agree_with_any_padding() {
    let mut draws = Seed::new(0).draws();
    for (side, stride) in [(3, 1), (3, 2), (5, 1), (5, 2), (7, 1)].repeat(12) {
        let maps = random_maps(&mut draws);
        let (channels, half) = (maps.size()[1], side / 2);
        let mut margin = |size: i64| [half - usize::from(size > 1 && draws.chance(0.5)), half];
        let margins @ [[top, bottom], [left, right]] =
            [margin(maps.size()[2]), margin(maps.size()[3])];
        let inputs = [maps, random(&[channels, 1, side as i64, side as i64], &mut draws)];
        let kernel =
            |it: &[Tensor]| Depthwise::new(side, stride, margins).unwrap().convolve(&it[0], &it[1]);
        let reference = |it: &[Tensor]| {
            let padded = it[0].constant_pad_nd([left, right, top, bottom].map(|it| it as i64));
            padded.conv2d(&it[1], None::<Tensor>, stride as i64, 0, 1, channels)
        };
        agree(&inputs, 1e-5, kernel, reference);
    }
}

#[test]
fn a_gate_agrees() {
    let mut draws = Seed::new(0).draws();
    for _ in 0..30 {
        let maps = random_maps(&mut draws);
        let weight = random(&[maps.size()[1]; 2], &mut draws) * 0.3;
        let kernel = |it: &[Tensor]| gated(&it[0], |means| means.matmul(&it[1]).sigmoid());
        let reference = |it: &[Tensor]| {
            &it[0]
                * it[0]
                    .mean_dim(&[2, 3][..], false, None)
                    .matmul(&it[1])
                    .sigmoid()
                    .unsqueeze(-1)
                    .unsqueeze(-1)
        };
        agree(&[maps, weight], 1e-5, kernel, reference);
    }
}

/// The digest was taken with AVX-512, and again with the dispatch held to AVX2 and to no vectors.
#[test]
fn the_bits_are_the_same_on_any_threads_and_any_processor() {
    for threads in [1, 2, 5] {
        tch::set_num_threads(threads);
        let mut draws = Seed::new(0).draws();
        let inputs = [&[3, 40, 50, 47][..], &[40, 1, 5, 5], &[40], &[40]]
            .map(|shape| random(shape, &mut draws));
        let block = |it: &[Tensor]| {
            let filtered = Depthwise::new(5, 2, [[2, 2]; 2]).unwrap().convolve(&it[0], &it[1]);
            let normed = normalize(&filtered, [&it[2], &it[3]], 1e-5, None, Curve::Mish).0;
            gated(&normed, Tensor::relu)
        };
        let all = results(&inputs, Kind::Float, block);
        let step = AdaptiveStep {
            penalty: 0.1,
            keep: 0.9,
            betas: [0.9, 0.99],
            epsilon: 1e-3,
            bounds: [0.01, 0.1],
            size: 0.1,
        };
        assert!(step.apply(
            &inputs[0],
            &all[1],
            [&inputs[0].zeros_like(), &inputs[0].zeros_like()]
        ));
        let values =
            all.iter().chain(&inputs).flat_map(|it| Vec::<f32>::try_from(it.reshape(-1)).unwrap());
        let digest = values.fold(0_u64, |digest, value| {
            digest.wrapping_mul(1_000_003).wrapping_add(value.to_bits().into())
        });
        assert_eq!(digest, 695_997_442_587_290_232, "{threads} threads");
    }
}

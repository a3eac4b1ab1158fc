use host_kernels::{Chain, Convolution, Curve, Gate, Grouped, Link, Norm};
use host_random::{Draws, Seed};
use tch::{Device, Kind, Tensor};

use crate::support::{CURVES, agree, assert_close, bend, random, random_maps, up_to};

const MOMENTUM: f64 = 0.3;
const EPSILON: f64 = 1e-2;

/// A chain, whose tensors are numbered so that both forms can be given their own.
pub struct Case {
    pub tensors: Vec<Tensor>,
    steps: Vec<Step>,
    residual: Option<(usize, Curve)>,
}

struct Step {
    /// The kernel's number, and the stride of a depthwise one.
    convolution: Option<(usize, Option<usize>)>,
    norm: [usize; 2],
    running: [Tensor; 2],
    curve: Curve,
    gate: Option<usize>,
}

impl Case {
    pub fn new(maps: Tensor) -> Self {
        Self { tensors: vec![maps], steps: Vec::new(), residual: None }
    }

    fn add(&mut self, tensor: Tensor) -> usize {
        self.tensors.push(tensor);
        self.tensors.len() - 1
    }

    fn channels(&self) -> i64 {
        self.steps.last().map_or(self.tensors[0].size()[1], |step| step.running[0].size()[0])
    }

    pub fn pointwise(&mut self, outputs: i64, curve: Curve, draws: &mut Draws) {
        let kernel = self.add(random(&[outputs, self.channels(), 1, 1], draws) * 0.25);
        self.step(Some((kernel, None)), outputs, curve, draws);
    }

    pub fn depthwise(&mut self, side: i64, stride: usize, curve: Curve, draws: &mut Draws) {
        let kernel = self.add(random(&[self.channels(), 1, side, side], draws) * 0.25);
        self.step(Some((kernel, Some(stride))), self.channels(), curve, draws);
    }

    fn step(
        &mut self,
        convolution: Option<(usize, Option<usize>)>,
        channels: i64,
        curve: Curve,
        draws: &mut Draws,
    ) {
        let norm = [(); 2].map(|()| self.add(random(&[channels], draws)));
        let running = [0.0, 3.0].map(|middle| random(&[channels], draws) + middle);
        self.steps.push(Step { convolution, norm, running, curve, gate: None });
    }

    pub fn gate(&mut self, draws: &mut Draws) {
        let weight = self.add(random(&[self.channels()], draws));
        self.steps.last_mut().unwrap().gate = Some(weight);
    }

    fn random(draws: &mut Draws) -> Self {
        let maps = random_maps(up_to(70, draws), draws);
        // A norm of very few values has a gradient that is all rounding.
        let mut case = Self::new(maps.repeat([1, 1, 3, 3]).slice(2, 0, 40, 1).slice(3, 0, 50, 1));
        case.tensors[0] = random(&case.tensors[0].size(), draws) + &case.tensors[0];
        for link in 0..up_to(3, draws) {
            let curve = CURVES[draws.below(4)];
            match draws.below(if link == 0 { 3 } else { 2 }) {
                0 => case.pointwise(up_to(90, draws) + 1, curve, draws),
                1 => case.depthwise(
                    1 + 2 * up_to(2, draws),
                    1 + usize::from(link == 1),
                    curve,
                    draws,
                ),
                _ => case.step(None, case.channels(), curve, draws),
            }
            if draws.chance(0.4) {
                case.gate(draws);
            }
        }
        if draws.chance(0.6) {
            let shape = case.reference(&case.tensors, false).0.size();
            case.residual = Some((case.add(random(&shape, draws)), CURVES[draws.below(4)]));
        }
        case
    }

    /// The output and the running statistics.
    pub fn kernels(&self, tensors: &[Tensor], trains: bool) -> (Tensor, Vec<Tensor>) {
        let running = self.running(Kind::Float);
        let links = self.steps.iter().zip(running.chunks(2)).map(|(step, running)| {
            let convolution = step.convolution.map(|(kernel, stride)| {
                let (channels, _, side, _) = tensors[kernel].size4().unwrap();
                let (channels, side) = ([channels as usize, 1], side as usize);
                let grouped = |stride| Grouped::new(channels, side, stride, [[side / 2; 2]; 2]);
                let kind = stride.and_then(grouped).map(Convolution::Grouped);
                (kind.unwrap_or(Convolution::Pointwise), &tensors[kernel])
            });
            let ([weight, bias], running) =
                (step.norm.map(|it| &tensors[it]), [&running[0], &running[1]]);
            let norm = Norm { weight, bias, running, momentum: MOMENTUM, epsilon: EPSILON };
            let gate = step.gate.map(|weight| Gate {
                excite: Box::new(move |means| excite(means, &tensors[weight])),
                parameters: vec![&tensors[weight]],
            });
            Link { convolution, norm, curve: step.curve, gate }
        });
        let residual = self.residual.map(|(residual, curve)| (&tensors[residual], curve));
        let chain = Chain { links: links.collect(), residual };
        let output =
            if trains { chain.train(&tensors[0]) } else { chain.infer(tensors[0].shallow_clone()) };
        drop(chain);
        (output, running)
    }

    fn reference(&self, tensors: &[Tensor], trains: bool) -> (Tensor, Vec<Tensor>) {
        let (mut maps, running) = (tensors[0].shallow_clone(), self.running(tensors[0].kind()));
        for (step, running) in self.steps.iter().zip(running.chunks(2)) {
            if let Some((kernel, stride)) = step.convolution {
                let (channels, _, side, _) = tensors[kernel].size4().unwrap();
                let (stride, groups) = stride.map_or((1, 1), |stride| (stride as i64, channels));
                maps = maps.conv2d(&tensors[kernel], None::<Tensor>, stride, side / 2, 1, groups);
            }
            let [weight, bias] = step.norm.map(|it| Some(&tensors[it]));
            let (mean, variance) = (Some(&running[0]), Some(&running[1]));
            maps = maps.batch_norm(weight, bias, mean, variance, trains, MOMENTUM, EPSILON, false);
            maps = bend(step.curve, &maps);
            if let Some(weight) = step.gate {
                let factors = excite(&maps.mean_dim(&[2, 3][..], false, None), &tensors[weight]);
                maps = &maps * factors.unsqueeze(-1).unsqueeze(-1);
            }
        }
        if let Some((residual, curve)) = self.residual {
            maps = bend(curve, &(maps + &tensors[residual]));
        }
        (maps, running)
    }

    fn running(&self, kind: Kind) -> Vec<Tensor> {
        self.steps.iter().flat_map(|step| &step.running).map(|it| it.to_kind(kind).copy()).collect()
    }

    #[track_caller]
    fn check(&self, tolerance: f64) {
        let wide: Vec<_> = self.tensors.iter().map(|it| it.to_kind(Kind::Double)).collect();
        for trains in [false, true] {
            let (found, expected) =
                (self.kernels(&self.tensors, trains), self.reference(&wide, trains));
            assert_close(&found.0, &expected.0, tolerance);
            found.1.iter().zip(&expected.1).for_each(|(found, it)| assert_close(found, it, 1e-5));
        }
        // Rounding moves a few values across ReLU's corner.
        let mut curves = self.steps.iter().map(|it| it.curve).chain(self.residual.map(|it| it.1));
        let tolerance = tolerance * if curves.any(|it| it == Curve::Relu) { 100.0 } else { 10.0 };
        agree(
            &self.tensors,
            tolerance,
            |it| self.kernels(it, true).0,
            |it| self.reference(it, true).0,
        );
    }
}

/// Mixes neighbouring channels, in arithmetic that is the same on every processor.
fn excite(means: &Tensor, weight: &Tensor) -> Tensor {
    means.roll(1, 1) * weight + 1.0
}

#[test]
fn random_chains_agree_in_training_and_in_inference() {
    let mut draws = Seed::new(0).draws();
    for _ in 0..80 {
        Case::random(&mut draws).check(2e-5);
    }
}

#[test]
fn a_norm_agrees_far_from_zero() {
    let mut draws = Seed::new(0).draws();
    for curve in CURVES.repeat(4) {
        let mut case = Case::new(random_maps(up_to(70, &mut draws), &mut draws) + 1e3);
        case.step(None, case.channels(), curve, &mut draws);
        case.check(2e-4);
    }
}

#[test]
fn maps_can_be_their_own_residual() {
    let mut draws = Seed::new(0).draws();
    let mut case = Case::new(random(&[2, 9, 9, 32], &mut draws).permute([0, 3, 1, 2]));
    case.step(None, 32, Curve::Silu, &mut draws);
    case.residual = Some((0, Curve::Mish));
    case.check(2e-5);
}

#[test]
fn activations_hold_over_their_whole_range_and_keep_nan() {
    let line = Tensor::linspace(-100, 100, 4_001, (Kind::Float, Device::Cpu)).view([1, 1, 1, -1]);
    let [one, zero] = [1_f32, 0.0].map(|value| Tensor::from_slice(&[value]));
    let norm =
        Norm { weight: &one, bias: &zero, running: [&zero, &one], momentum: 0.0, epsilon: 0.0 };
    for curve in CURVES {
        let chain = Chain {
            links: vec![Link { convolution: None, norm, curve, gate: None }],
            residual: None,
        };
        let (found, expected) =
            (chain.infer(line.copy()), bend(curve, &line.to_kind(Kind::Double)));
        assert!(found.to_kind(Kind::Double).allclose(&expected, 1e-6, 1e-6, false), "{curve:?}");
        assert_eq!(chain.infer(&line * f64::NAN).isnan().all().int64_value(&[]), 1);
    }
}

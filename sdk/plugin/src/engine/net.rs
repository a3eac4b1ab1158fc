//! A member's network on its device, taking 8-bit pixels.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use host_abi::{Compute, Numerics, Outputs};
use host_nn::{Input, Output, Parameters, Pass, Precision, tensor_file};
use host_optim::Named;
use host_random::Seed;
use host_runtime::Lane;
use host_tables::{Matrix, Target};
use tch::{Device, Kind, Tensor};

use super::device::{numerics, set_up};
use super::fast_paths::{COPY_STREAM, Gate, require_same};
use super::forward::Forward;
use super::graphs::PredictionGraph;
use crate::predictions::matrix_of;
use crate::recipe::Blueprint;
use crate::{Failure, Model, Network, Result};

pub struct Net {
    pub parameters: Parameters,
    pub network: Rc<dyn Network>,
    pub device: Device,
    pub precision: Precision,
    pub numerics: Numerics,
    pub(super) gate: Gate,
    pub(super) forward: Rc<Forward>,
    lane: Option<RefCell<Lane>>,
    prediction: RefCell<PredictionGraph>,
}

impl Net {
    /// With random weights.
    pub fn new<M: Model>(
        blueprint: &Blueprint<M>,
        channels: usize,
        targets: &[Target],
        compute: &Compute,
        seed: Seed,
    ) -> Result<Self> {
        let (device, usual) = set_up(compute);
        let precision = blueprint.precision.unwrap_or(usual);
        let input = Input { channels, height: blueprint.size.height, width: blueprint.size.width };
        let parameters = Parameters::new(device, seed);
        let network = blueprint.model.build(&parameters.root(), input, targets);
        let network = Rc::from(network.map_err(Failure::input)?);
        let forward =
            Forward::new(Rc::clone(&network), input, &blueprint.normalize, device, precision);
        let gate = Gate::new(compute);
        Ok(Self {
            parameters,
            network,
            device,
            precision,
            numerics: numerics(compute, precision),
            forward: Rc::new(forward),
            lane: gate.admit(COPY_STREAM, || checked_lane(device)).map(RefCell::new),
            gate,
            prediction: RefCell::default(),
        })
    }

    /// What a task that computed with it answers.
    pub fn outputs(&self, results: Vec<String>) -> Outputs {
        Outputs { results, numerics: Some(self.numerics.clone()), fast_paths: self.gate.verdicts() }
    }

    /// Takes a checkpoint's backbone, and with `head` its classifier too.
    pub fn start_from(&self, weights: &Path, head: bool) -> Result<()> {
        let classifier = self.network.classifier();
        let loaded = if head {
            classifier.load_original_head(weights)
        } else {
            classifier.load_backbone(weights)
        };
        loaded.map_err(Failure::input)
    }

    /// Takes every tensor of a file that [`Net::save`] wrote.
    pub fn load(&self, weights: &Path) -> Result<()> {
        self.assign(&tensor_file::read(weights).map_err(Failure::task)?)
    }

    pub fn save(&self, weights: &Path) -> Result<()> {
        tensor_file::write(weights, &self.parameters.tensors()).map_err(Failure::task)
    }

    /// A copy of the weights and the norms' statistics.
    pub fn copy(&self) -> Named {
        let copy = |(name, tensor): (String, Tensor)| (name, tensor.detach().copy());
        self.parameters.tensors().into_iter().map(copy).collect()
    }

    pub fn assign(&self, tensors: &Named) -> Result<()> {
        self.parameters.assign(tensors).map_err(Failure::task)
    }

    /// The number of values in one image.
    pub fn image_length(&self) -> usize {
        let Input { channels, height, width } = self.forward.input;
        height * width * channels
    }

    /// `pixels` are N×H×W×C.
    pub fn forward(&self, pixels: &[u8], pass: &Pass) -> Output {
        self.forward.of(&self.send(pixels), pass)
    }

    pub fn infer(&self, pixels: &[u8]) -> Result<Vec<Matrix>> {
        let _no_gradients = tch::no_grad_guard();
        let outputs = self.prediction.borrow_mut().heads(self, &self.send(pixels));
        let outputs = outputs.iter().map(|output| matrix_of(&output.to_kind(Kind::Float)));
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        // The device has caught up anyway, and a task may hold many networks.
        self.lane.iter().for_each(|lane| lane.borrow_mut().drain());
        if outputs.iter().flat_map(Matrix::values).all(|value| value.is_finite()) {
            Ok(outputs)
        } else {
            Err(Failure::task("the network's outputs are not finite; lower the schedule's `rate`"))
        }
    }

    /// The backbone's pooled features.
    pub fn embed(&self, pixels: &[u8]) -> Tensor {
        self.network.classifier().embed(&self.images(pixels))
    }

    /// The gates of each sSE pooling, with the outputs that it serves.
    pub fn attention(&self, pixels: &[u8]) -> Vec<(&[String], Tensor)> {
        self.network.classifier().attention(&self.images(pixels))
    }

    fn images(&self, pixels: &[u8]) -> Tensor {
        self.forward.images(&self.send(pixels))
    }

    /// Pixels cross to the device as bytes.
    pub(super) fn send(&self, pixels: &[u8]) -> Tensor {
        match &self.lane {
            Some(lane) => lane.borrow_mut().send(pixels),
            None => Tensor::from_slice(pixels).to_device(self.device),
        }
    }

    /// A graph reads the weights where they were when it was captured.
    pub(super) fn weights_have_moved(&self) {
        self.prediction.take();
    }
}

/// Sends more batches at once than a lane holds.
fn checked_lane(device: Device) -> Result<Lane> {
    let mut lane = Lane::new(device);
    let batches = [251, 241, 239, 233].map(|period| (0..period).collect::<Vec<u8>>().repeat(4096));
    let sent = batches.each_ref().map(|bytes| lane.send(bytes));
    let arrived = sent.iter().map(|sent| Vec::<u8>::try_from(sent).unwrap_or_default());
    require_same(arrived.eq(batches)).map(|()| lane)
}

//! One optimizer step: the gradients of one or more batches, then the update.

use host_nn::{Pass, Precision};
use host_optim::{LossScaler, Optimizer, Truth};
use host_random::Seed;
use tch::Tensor;

use super::{Batch, Net};
use crate::recipe::{Regime, Stage};
use crate::{Criterion, Train};

pub struct Stepper<'a> {
    net: &'a Net,
    criterion: Criterion,
    pub optimizer: Optimizer,
    pub scaler: Option<LossScaler>,
    clip: Option<f64>,
}

impl<'a> Stepper<'a> {
    /// Freezes what the stage does not train, and starts its optimizer afresh.
    pub fn new<T: Train>(
        net: &'a Net,
        regime: &Regime<T>,
        stage: &Stage<T>,
        class_counts: &[Vec<usize>],
    ) -> Self {
        net.parameters.train_only(|name| T::trains(stage.trains, name, net.network.classifier()));
        let config = stage.optimizer.as_ref().unwrap_or(&regime.optimizer);
        Self {
            net,
            criterion: regime.loss.criterion(stage.trains, class_counts, net.device),
            optimizer: Optimizer::new(config, net.parameters.trainable(), stage.schedule.rate),
            scaler: (net.precision == Precision::Float16).then(LossScaler::default),
            clip: regime.clip,
        }
    }

    /// For gradients that are to be read rather than applied.
    pub fn without_loss_scaling(self) -> Self {
        Self { scaler: None, ..self }
    }

    /// Adds the gradients of a batch that is `share` of the step, and returns that part of its loss.
    pub fn accumulate(&self, batch: &Batch, share: f64, seed: Seed) -> Tensor {
        let output = self.net.forward(&batch.pixels, &Pass::training(seed.with("network")));
        let inside = output.mixed.as_ref().map(|it| (&it.partners, it.weight));
        let mixed = inside.or(batch.mixed.as_ref().map(|it| (&it.partners, it.weight)));

        let on_device = |labels: &[i64]| Tensor::from_slice(labels).to_device(self.net.device);
        let tensors = |labels: &Vec<i64>| {
            let of =
                |partners: &[usize]| partners.iter().map(|&row| labels[row]).collect::<Vec<_>>();
            (on_device(labels), mixed.map(|(partners, weight)| (on_device(&of(partners)), weight)))
        };
        let tensors: Vec<_> = batch.labels.iter().map(tensors).collect();
        let truths: Vec<_> = (tensors.iter())
            .map(|(labels, mixed)| Truth {
                labels,
                mixed: mixed.as_ref().map(|(partners, weight)| (partners, *weight)),
            })
            .collect();

        let loss = (self.criterion)(&output.heads, &truths, seed.with("loss")) * share;
        match &self.scaler {
            Some(scaler) => scaler.scale(&loss).backward(),
            None => loss.backward(),
        }
        loss.detach()
    }

    /// In float16, a step whose gradients overflowed is skipped.
    pub fn update(&mut self, rate: f64) {
        if self.scaler.as_mut().is_none_or(|scaler| scaler.unscale(&self.optimizer)) {
            if let Some(norm) = self.clip {
                self.optimizer.clip_gradients(norm);
            }
            self.optimizer.step(rate);
        }
        self.optimizer.zero_grad();
    }
}

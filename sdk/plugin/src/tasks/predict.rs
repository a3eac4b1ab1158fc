//! Runs one fold's snapshots over some rows, under each view.

use std::path::Path;

use host_abi::{Artifact, Outputs};
use host_random::Seed;
use host_tables::Target;
use host_vision::{Pipeline, View};
use serde::{Deserialize, Serialize};

use super::Context;
use super::artifacts::{self, PRETRAINED, Subject};
use crate::data::Sample;
use crate::engine::{Net, Viewer, available_memory};
use crate::events::Meter;
use crate::recipe::Blueprint;
use crate::{Data, Failure, Plugin, Prediction, Predictions, Result};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Predict<P: Plugin> {
    pub data: P::Data,
    pub seed: u64,
    pub member: String,
    pub fold: u32,
    pub blueprint: Blueprint<P::Model>,
    pub targets: Vec<Target>,
    /// By their epochs.
    pub weights: Vec<(usize, Weights)>,
    pub subject: Subject,
    pub views: Vec<View>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Weights {
    Trained(Artifact),
    /// The pretrained network with its own classifier, or else a random one.
    Original,
}

impl<P: Plugin> Predict<P> {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Outputs> {
        let (blueprint, set) = (&self.blueprint, context.set(self.subject.set())?);
        let rows = context.rows_of(&self.subject, self.fold, &set)?;
        let samples: Vec<_> = rows.into_iter().map(|row| Sample { set: 0, row }).collect();
        let net = self.net(context)?;
        let memory = if self.weights.len() > 1 { available_memory() / 4 } else { 0 };
        let viewer = Viewer {
            pictures: &context.pictures(
                &self.data,
                vec![set],
                &blueprint.prepare,
                blueprint.size,
                memory,
            )?,
            pipeline: Pipeline::new(&blueprint.evaluate, blueprint.size).map_err(Failure::task)?,
            views: &self.views,
            seed: context.seed(self.seed),
            batch: blueprint.batch,
            threads: context.compute().loader_threads,
            meter: &Meter::new(samples.len() * self.views.len() * self.weights.len()),
        };

        let mut all = Vec::new();
        for &(epoch, ref weights) in self.weights.iter().filter(|_| !samples.is_empty()) {
            self.load(&net, weights, context)?;
            let views = viewer.run(&samples, |pixels| net.infer(pixels))?.into_iter().enumerate();
            all.extend(views.map(|(view, outputs)| Prediction {
                member: self.member.clone(),
                epoch,
                view,
                outputs,
            }));
        }
        let file = artifacts::predictions(&self.member, self.fold, &self.subject).file;
        Predictions::from_iter(all).write(&context.output(&file))?;
        Ok(net.outputs(vec![file]))
    }

    pub(super) fn net(&self, context: &Context<'_>) -> Result<Net> {
        // A random network is the same one in every fold.
        let start = Seed::new(self.seed).with(&self.member);
        Net::new(&self.blueprint, P::Data::CHANNELS, &self.targets, context.compute(), start)
    }

    /// A random network has none.
    pub(super) fn file_of<'a>(
        &self,
        weights: &Weights,
        context: &'a Context<'_>,
    ) -> Result<Option<&'a Path>> {
        match weights {
            Weights::Trained(artifact) => context.input(artifact).map(Some),
            Weights::Original => Ok(context
                .optional(&artifacts::original(&self.member))
                .or_else(|| context.optional(PRETRAINED))),
        }
    }

    pub(super) fn load(&self, net: &Net, weights: &Weights, context: &Context<'_>) -> Result<()> {
        match (weights, self.file_of(weights, context)?) {
            (_, None) => Ok(()),
            (Weights::Trained(_), Some(file)) => net.load(file),
            (Weights::Original, Some(file)) => context.start_from(net, file, true),
        }
    }
}

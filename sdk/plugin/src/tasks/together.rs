//! Runs many networks over the test rows at once, so that each image is decoded once for all.
//!
//! Each network gets the batches that it would get in a [`Predict`] of its own, and so gives the
//! same bits.

use host_abi::Outputs;
use host_tables::Matrix;
use host_vision::Pipeline;
use serde::{Deserialize, Serialize};

use super::artifacts::{self, TEST};
use super::{Context, Predict, Weights};
use crate::data::{Pictures, Sample};
use crate::engine::audience::{self, Sight};
use crate::engine::{Net, available_memory};
use crate::events::Meter;
use crate::recipe::Blueprint;
use crate::{Failure, Plugin, Prediction, Predictions, Result};

/// The remedy for a lack of memory. The run's batches decide its bits, so they cannot shrink.
pub const FEWER_NETWORKS: &str =
    "hold fewer networks at once with a lower --memory-cache, or choose another --device";

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct PredictTogether<P: Plugin> {
    /// They have the same precision.
    pub networks: Vec<Predict<P>>,
}

/// One set of weights of one of the networks.
struct Snapshot<'a, P: Plugin> {
    /// The network's place.
    place: usize,
    network: &'a Predict<P>,
    epoch: usize,
    weights: &'a Weights,
}

impl<P: Plugin> PredictTogether<P> {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Outputs> {
        let first = self.networks.first().ok_or_else(|| Failure::task("it has no networks"))?;
        let set = context.set(TEST)?;
        let samples: Vec<_> = (0..set.rows()).map(|row| Sample { set: 0, row }).collect();
        let pictures = context.pictures(&first.data, vec![set], &[], first.blueprint.size, 0)?;
        let looks = self.networks.iter().map(|it| it.views.len() * it.weights.len());
        let meter = Meter::new(samples.len() * looks.sum::<usize>());

        let mut all = vec![Predictions::default(); self.networks.len()];
        let mut outputs = Outputs::default();
        let passes = self.passes(context)?;
        tracing::debug!("passes over the images: {}", passes.len());
        for pass in passes {
            let nets = pass.iter().map(|it| it.net(context)).collect::<Result<Vec<_>>>()?;
            let found = predict(&pass, &nets, &pictures, &samples, &meter, context)?;
            for (snapshot, predictions) in pass.iter().zip(found) {
                all[snapshot.place].append(predictions);
            }
            for Outputs { numerics, fast_paths, .. } in nets.iter().map(|it| it.outputs(Vec::new()))
            {
                outputs.numerics = numerics;
                outputs.fast_paths.add(&fast_paths);
            }
        }
        let write = |(network, predictions): (&Predict<P>, Predictions)| {
            let file = artifacts::outputs_of(&network.member, network.fold);
            predictions.write(&context.output(&file)).map(|()| file)
        };
        let results = self.networks.iter().zip(all).map(write).collect::<Result<_>>()?;
        Ok(Outputs { results, ..outputs })
    }

    /// The snapshots of each pass over the images: as many as there is room for, and at least one.
    fn passes(&self, context: &Context<'_>) -> Result<Vec<Vec<Snapshot<'_, P>>>> {
        let room = context.0.cache.memory.min(available_memory() / 4);
        let (mut passes, mut pass, mut bytes) = (Vec::new(), Vec::new(), 0);
        for (place, network) in self.networks.iter().enumerate() {
            for &(epoch, ref weights) in &network.weights {
                let file = network.file_of(weights, context)?;
                let size = file.map(fs_err::metadata).transpose()?.map_or(0, |it| it.len());
                if bytes + size > room && !pass.is_empty() {
                    passes.push(std::mem::take(&mut pass));
                    bytes = 0;
                }
                bytes += size;
                pass.push(Snapshot { place, network, epoch, weights });
            }
        }
        passes.push(pass);
        Ok(passes)
    }
}

impl<P: Plugin> Snapshot<'_, P> {
    fn net(&self, context: &Context<'_>) -> Result<Net> {
        let net = self.network.net(context)?;
        self.network.load(&net, self.weights, context).map(|()| net)
    }

    fn sight(&self) -> Result<Sight<'_>> {
        let Blueprint { prepare, evaluate, size, batch, .. } = &self.network.blueprint;
        let pipeline = |steps| Pipeline::new(steps, *size).map_err(Failure::task);
        let (prepare, evaluate) = (pipeline(prepare)?, pipeline(evaluate)?);
        Ok(Sight { prepare, evaluate, views: &self.network.views, batch: *batch })
    }

    fn predictions(&self, views: Vec<Vec<Matrix>>) -> Predictions {
        let (member, epoch) = (&self.network.member, self.epoch);
        let prediction =
            |(view, outputs)| Prediction { member: member.clone(), epoch, view, outputs };
        views.into_iter().enumerate().map(prediction).collect()
    }
}

/// One pass over the images. Returns each snapshot's predictions.
fn predict<P: Plugin>(
    pass: &[Snapshot<'_, P>],
    nets: &[Net],
    pictures: &Pictures,
    samples: &[Sample],
    meter: &Meter,
    context: &Context<'_>,
) -> Result<Vec<Predictions>> {
    let (mut sights, mut audiences) = (Vec::new(), Vec::<Vec<usize>>::new());
    for (place, snapshot) in pass.iter().enumerate() {
        let sight = snapshot.sight()?;
        if let Some(known) = sights.iter().position(|known| *known == sight) {
            audiences[known].push(place);
        } else {
            sights.push(sight);
            audiences.push(vec![place]);
        }
    }

    let no_outputs = |it: &Snapshot<'_, P>| vec![Vec::<Matrix>::new(); it.network.views.len()];
    let (mut outputs, mut done): (Vec<_>, Vec<_>) =
        pass.iter().map(|it| (no_outputs(it), vec![0; it.network.views.len()])).unzip();
    let threads = context.compute().loader_threads;
    audience::show(pictures, samples, &sights, threads, |sight, view, pixels| {
        for &place in &audiences[sight] {
            let batch = nets[place].infer(pixels)?;
            let (whole, done) = (&mut outputs[place][view], &mut done[place][view]);
            // All room is taken at once: small pieces among the activations would split up the heap.
            if whole.is_empty() {
                whole.extend(batch.iter().map(|part| Matrix::zeros(samples.len(), part.columns())));
            }
            for (whole, part) in whole.iter_mut().zip(&batch) {
                for (values, row) in part.iter_rows().zip(*done..) {
                    whole.row_mut(row).copy_from_slice(values);
                }
            }
            let rows = batch.first().map_or(0, Matrix::rows);
            *done += rows;
            meter.advance(rows);
        }
        Ok(())
    })?;
    Ok(pass.iter().zip(outputs).map(|(snapshot, views)| snapshot.predictions(views)).collect())
}

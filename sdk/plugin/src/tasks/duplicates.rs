//! Finds copies of one photo, within and across the sets.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use host_abi::Outputs;
use host_nn::ModelConfig;
use host_random::Seed;
use host_tables::{Fingerprint, Groups, Sheet, Target};
use host_vision::{Pipeline, Step, View};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tch::Tensor;

use super::Context;
use super::artifacts::{self, PRETRAINED};
use crate::data::{Sample, Set};
use crate::engine::{Net, Viewer};
use crate::events::Meter;
use crate::predictions::{matrix_of, tensor_of};
use crate::recipe::{Blueprint, Duplicates, Embedding, Normalize};
use crate::{Data, Failure, Plugin, Result};

const HEADER: [&str; 5] = ["group", "set", "row", "id", "found_by"];
const BATCH: usize = 16;
/// The rows whose similarities to all others are in memory at once.
const BLOCK: i64 = 256;

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct FindDuplicates<P: Plugin> {
    pub data: P::Data,
    /// The competition's training rows first.
    pub sets: Vec<String>,
    pub settings: Duplicates,
}

impl<P: Plugin> FindDuplicates<P> {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Outputs> {
        let sets = self.sets.iter().map(|name| context.set(name)).collect::<Result<Vec<_>>>()?;
        let rows_of = |(place, set): (usize, &Set)| {
            (0..set.rows()).map(move |row| Sample { set: place, row })
        };
        let samples: Vec<_> = sets.iter().enumerate().flat_map(rows_of).collect();

        let mut prints = Vec::new();
        for name in &self.sets {
            prints.extend(Fingerprint::read(context.input(&artifacts::fingerprints(name))?)?.1);
        }
        let mut groups = Fingerprint::group(&prints, self.settings.hash_distance);
        let by_hash = BTreeSet::from_iter(groups.sets().concat());
        let by_embedding = |embedding| {
            self.link_embeddings(embedding, sets.clone(), &samples, &mut groups, context)
        };
        let outputs = self.settings.embedding.as_ref().map(by_embedding).transpose()?;

        let mut lines = Vec::new();
        for (group, places) in groups.sets().into_iter().enumerate() {
            lines.extend(places.into_iter().map(|place| {
                let (set, row) = (&sets[samples[place].set], samples[place].row);
                let found_by = if by_hash.contains(&place) { "hash" } else { "embedding" };
                vec![
                    group.to_string(),
                    set.name.clone(),
                    row.to_string(),
                    set.ids[row].clone(),
                    found_by.to_owned(),
                ]
            }));
        }
        tracing::info!("{} of {} images have a copy", lines.len(), samples.len());
        context.write_csv(&artifacts::duplicates().file, &HEADER, lines)?;
        Ok(outputs.unwrap_or_default())
    }

    /// DBSCAN with two points to a cluster, which joins all neighbours within the radius.
    fn link_embeddings(
        &self,
        embedding: &Embedding,
        sets: Vec<Set>,
        samples: &[Sample],
        groups: &mut Groups,
        context: &Context<'_>,
    ) -> Result<Outputs> {
        let (size, own_rows) = (embedding.size, sets[0].rows() as i64);
        let evaluate: Vec<Step> =
            serde_json::from_value(json!([{ "name": "resize", "interpolation": "area" }]))?;
        let blueprint = Blueprint {
            model: ModelConfig::new(embedding.backbone.clone()),
            size,
            normalize: Normalize { mean: vec![0.45], std: vec![0.225] },
            precision: Some(host_nn::Precision::Float32),
            batch: BATCH,
            prepare: Vec::new(),
            evaluate,
        };
        let unused = [Target { name: "unused".to_owned(), classes: 2 }];
        let net =
            Net::new(&blueprint, P::Data::CHANNELS, &unused, context.compute(), Seed::new(0))?;
        if let Some(weights) = context.optional(PRETRAINED) {
            context.start_from(&net, weights, false)?;
        }
        let viewer = Viewer {
            pictures: &context.pictures(&self.data, sets, &[], size, 0)?,
            pipeline: Pipeline::new(&blueprint.evaluate, size).map_err(Failure::task)?,
            views: &[View::default()],
            seed: Seed::new(0),
            batch: BATCH,
            threads: context.compute().loader_threads,
            meter: &Meter::new(samples.len()),
        };
        let features = viewer.run(samples, |pixels| Ok(vec![matrix_of(&net.embed(pixels))?]))?;

        // What all the competition's photos have in common says nothing about a pair of them.
        let features = tensor_of(&features[0][0]).to_device(net.device);
        let centred = &features - features.narrow(0, 0, own_rows).mean_dim(0, true, None);
        let units: Tensor = &centred / centred.norm_scalaropt_dim(2, 1, true).clamp_min(1e-12);
        for (block, start) in units.split(BLOCK, 0).iter().zip((0..).step_by(BLOCK as usize)) {
            let earlier = units.narrow(0, 0, start + block.size()[0]);
            let pairs =
                block.matmul(&earlier.tr()).ge(1.0 - embedding.radius).tril(start - 1).nonzero();
            let pairs = Vec::<i64>::try_from(pairs.reshape(-1)).map_err(Failure::task)?;
            for &[a, b] in pairs.as_chunks().0 {
                groups.join((start + a) as usize, b as usize);
            }
        }
        Ok(net.outputs(Vec::new()))
    }
}

/// The group of each image that has a copy, by its set and row.
pub fn read(path: &Path) -> Result<BTreeMap<(String, usize), u32>> {
    let sheet = Sheet::read(path, &HEADER)?;
    let whole = |row: &host_tables::Row<'_>, column| row.label(column, u32::MAX as usize);
    let entry = |row: host_tables::Row<'_>| {
        Ok(((row.text(1).to_owned(), whole(&row, 2)? as usize), whole(&row, 0)?))
    };
    sheet.rows().map(entry).collect()
}

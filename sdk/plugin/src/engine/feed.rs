//! Training batches: which rows meet, and what is done to their pixels and labels.

use std::collections::BTreeMap;

use host_abi::Digest;
use host_random::Seed;
use host_tables::Target;
use host_vision::{Mix, Mixed, PairPatch, Pipeline, Size};

use super::Workspace;
use crate::data::{Pictures, Sample, Set};
use crate::recipe::Regime;
use crate::{Failure, Result, Train};

/// A row to train on.
#[derive(Debug, Clone)]
pub struct Row {
    pub sample: Sample,
    pub labels: Vec<u32>,
    /// Another label for the first target, which stands in for it in some epochs.
    pub sometimes: Option<u32>,
}

pub struct Batch {
    /// N×H×W×C.
    pub pixels: Vec<u8>,
    /// As `labels[target][row]`.
    pub labels: Vec<Vec<i64>>,
    pub mixed: Option<Mixed>,
}

impl Batch {
    /// Of all that the network and the loss are given.
    pub fn digest(&self) -> Digest {
        let mixed = self.mixed.as_ref().map(|mixed| (&mixed.partners, mixed.weight));
        Digest::of(format!("{} {:?} {mixed:?}", Digest::of(&self.pixels), self.labels))
    }

    /// Noise, for timing and for comparing devices.
    pub fn random(rows: usize, image_length: usize, targets: &[Target], seed: Seed) -> Self {
        let mut draws = seed.with("noise").draws();
        let pixels = (0..rows * image_length).map(|_| draws.bits() as u8).collect();
        let labels =
            |target: &Target| (0..rows).map(|_| draws.below(target.classes) as i64).collect();
        Self { pixels, labels: targets.iter().map(labels).collect(), mixed: None }
    }
}

pub struct Feed<'a> {
    pictures: &'a Pictures,
    rows: &'a [Row],
    size: Size,
    augment: Pipeline,
    mix: Option<Mix>,
    pair: Option<PairPatch>,
    flip_chance: f64,
    by_class: BTreeMap<u32, Vec<usize>>,
}

/// The digest of the sets and ids of the rows at these places.
pub fn digest_of_ids<'s>(rows: &[Row], places: &[usize], set: impl Fn(usize) -> &'s Set) -> Digest {
    let line = |&place: &usize| {
        let Sample { set: which, row } = rows[place].sample;
        [&set(which).name, "\t", &set(which).ids[row], "\n"]
    };
    Digest::of(places.iter().flat_map(line).collect::<String>())
}

impl<'a> Feed<'a> {
    pub fn new<T: Train>(
        pictures: &'a Pictures,
        rows: &'a [Row],
        size: Size,
        regime: &Regime<T>,
    ) -> Result<Self> {
        let mut by_class: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (place, row) in rows.iter().enumerate() {
            by_class.entry(row.labels[0]).or_default().push(place);
        }
        let augment = Pipeline::new(&regime.augment, size).map_err(Failure::task)?;
        Ok(Self {
            pictures,
            rows,
            size,
            augment,
            mix: regime.mix.clone(),
            pair: regime.pair.clone(),
            flip_chance: regime.flip_chance,
            by_class,
        })
    }

    pub fn rows(&self) -> &[Row] {
        self.rows
    }

    pub fn class_counts(&self, targets: &[Target]) -> Vec<Vec<usize>> {
        let mut counts: Vec<_> = targets.iter().map(|target| vec![0; target.classes]).collect();
        for row in self.rows {
            for (counts, &label) in counts.iter_mut().zip(&row.labels) {
                counts[label as usize] += 1;
            }
        }
        counts
    }

    /// `epoch` and `batch` are the seeds of those two.
    pub fn batch(
        &self,
        rows: &[usize],
        epoch: Seed,
        batch: Seed,
        workspace: &mut Workspace,
    ) -> Result<Batch> {
        let channels = self.pictures.channels();
        let mut pixels = Vec::with_capacity(rows.len() * self.size.area() * channels);
        let mut labels = vec![Vec::new(); self.rows[0].labels.len()];
        for row in rows.iter().map(|&place| &self.rows[place]) {
            let (seed, start) = (self.pictures.seed_of(row.sample, epoch), pixels.len());
            let image = self.pictures.get(row.sample, &mut workspace.prepare)?;
            pixels.extend_from_slice(
                self.augment.apply(&image, seed.with("augment"), &mut workspace.pipeline).pixels(),
            );

            if let Some(region) =
                self.pair.as_ref().and_then(|pair| pair.draw(seed.with("pair"), self.size))
            {
                let (kin, seed) = (&self.by_class[&row.labels[0]], seed.with("partner"));
                let partner = self.rows[kin[seed.draws().below(kin.len())]].sample;
                let image = self.pictures.get(partner, &mut workspace.prepare)?;
                region.copy(
                    self.augment.apply(&image, seed, &mut workspace.pipeline),
                    &mut pixels[start..],
                );
            }

            let flipped =
                row.sometimes.filter(|_| seed.with("flip").draws().chance(self.flip_chance));
            let first = flipped.unwrap_or(row.labels[0]);
            for (column, &label) in
                labels.iter_mut().zip([&first].into_iter().chain(&row.labels[1..]))
            {
                column.push(label.into());
            }
        }
        let mixed = self
            .mix
            .as_ref()
            .and_then(|mix| mix.apply(&mut pixels, self.size, channels, batch.with("mix")));
        Ok(Batch { pixels, labels, mixed })
    }
}

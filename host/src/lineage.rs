//! Whether the networks that a run starts from have seen the rows that it is scored on.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use host_abi::{Digest, TrainingRows};
use host_tables::Fingerprint;

use crate::record::{Finished, Record};
use crate::registry::Registry;
use crate::store::Store;

/// Why a run's scores are optimistic for what its networks started from, if they are. It fails if
/// the files of an ancestor are not here.
pub fn overlap(record: &Record, registry: &Registry, store: &Store) -> Result<Option<String>> {
    if record.borrowed.is_empty() {
        return Ok(None);
    }
    let (own, mut ancestors) = (Exposure::of(record.clone(), false, store)?, BTreeMap::new());
    let mut leaked = BTreeSet::new();
    for task in &record.tasks {
        let Some(rows) = own.rows_of(task).filter(|rows| rows.fold.is_some()) else { continue };
        // A copy among its own rows is a fact about the data, which audits list.
        let unseen = &own.held_out(rows) - &own.trained_on(rows, store)?;
        let (mut waiting, mut visited) = (own.starts(None, task), BTreeSet::new());
        while let Some((run, name)) = waiting.pop() {
            if !visited.insert((run, name.clone())) {
                continue;
            }
            if let Some(id) = run.filter(|id| !ancestors.contains_key(id)) {
                let found = registry.find(&id.to_string()).ok();
                let found = found.with_context(|| format!("run {} is not here", id.short()))?;
                let exposure =
                    Exposure::of(Record::of(found, store)?, found.entry.optimistic, store);
                ancestors.insert(id, exposure?);
            }
            let exposure = run.map_or(&own, |id| &ancestors[&id]);
            let Some(training) = exposure.record.task(&name) else { continue };
            waiting.extend(exposure.starts(run, training));
            if let Some(rows) = exposure.rows_of(training).filter(|_| run.is_some()) {
                leaked.extend(&exposure.seen(rows, store)? & &unseen);
            }
        }
    }
    let count = leaked.len();
    Ok((count > 0).then(|| {
        format!("the earlier networks that it starts from saw {count} of the scored images")
    }))
}

/// The images of one run, as its networks met them.
struct Exposure {
    record: Record,
    /// Whether its held-out rows had a say in its weights.
    is_optimistic: bool,
    /// Each image's fingerprint and the fold that holds it out, by its set and its id.
    images: BTreeMap<(String, String), (Fingerprint, Option<u32>)>,
}

impl Exposure {
    fn of(record: Record, is_optimistic: bool, store: &Store) -> Result<Self> {
        let mut images = BTreeMap::new();
        for set in &record.products.sets {
            let (ids, prints) = Fingerprint::read(&record.verified(&set.fingerprints, store)?)?;
            let folds = record.folds_of(set, store)?;
            for (id, print) in ids.iter().zip(prints) {
                images.insert((set.name.clone(), id.to_owned()), (print, folds.of(id)));
            }
        }
        Ok(Self { record, is_optimistic, images })
    }

    /// `None` for a task that is no training.
    fn rows_of(&self, task: &Finished) -> Option<&TrainingRows> {
        self.record
            .products
            .rows
            .iter()
            .find(|rows| task.inputs.contains_key(&rows.file.to_string()))
    }

    /// The trainings whose weights a task read, each with its run. `run` is that of this record.
    fn starts(&self, run: Option<Digest>, task: &Finished) -> Vec<(Option<Digest>, String)> {
        let reads = |digest: &Digest| task.inputs.values().any(|input| input == digest);
        let borrowed = self.record.borrowed.iter().filter(|it| reads(&it.digest));
        let borrowed = borrowed.map(|it| (Some(it.run), it.loan.artifact.task.clone()));
        let is_start = |it: &&Finished| it.files.values().any(reads) && self.rows_of(it).is_some();
        let own = self.record.tasks.iter().filter(is_start).map(|it| (run, it.name.clone()));
        borrowed.chain(own).collect()
    }

    fn held_out(&self, rows: &TrainingRows) -> BTreeSet<Fingerprint> {
        let images = self.images.values().filter(|(_, fold)| fold.is_some() && *fold == rows.fold);
        images.map(|(print, _)| *print).collect()
    }

    fn trained_on(&self, rows: &TrainingRows, store: &Store) -> Result<BTreeSet<Fingerprint>> {
        let listed = self.record.training_rows(rows, store)?;
        Ok(listed.iter().filter_map(|row| Some(self.images.get(row)?.0)).collect())
    }

    fn seen(&self, rows: &TrainingRows, store: &Store) -> Result<BTreeSet<Fingerprint>> {
        let mut seen = self.trained_on(rows, store)?;
        if self.is_optimistic {
            seen.extend(self.held_out(rows));
        }
        Ok(seen)
    }
}

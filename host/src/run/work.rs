//! What a run and a prediction share: a plan's tasks, their record, and its entry.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use fs_err as fs;
use host_abi::{DATA, Plan, Source};

use super::reuse::Donor;
use super::tasks::Runner;
use super::weights::Weights;
use super::{Session, borrow, schedule};
use crate::folder::Folder;
use crate::record::{RECORD_FORMAT, Record};
use crate::registry::{Entry, Registry, Run};
use crate::setup::{lightgbm, trust};

/// A plan, with its folders and pretrained weights in hand.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub session: &'a Session<'a>,
    pub plan: &'a Plan,
    pub folders: &'a BTreeMap<String, Folder>,
    pub weights: &'a BTreeMap<String, Weights>,
    pub donor: Option<&'a Donor>,
}

impl Work<'_> {
    /// The record of all tasks, and how many had to run.
    pub fn perform(self) -> Result<(Record, usize)> {
        let Self { session, plan, folders, weights, donor } = self;
        let borrowed = borrow(plan, session)?;
        let lightgbm = if plan.sources().any(|source| *source == Source::LightGbm) {
            let path = lightgbm::find_or_fetch()?;
            Some((session.hashes.digest(&path)?, path))
        } else {
            None
        };
        let kept_weights = self.keep_weights()?;
        let runner = Runner { session, folders, weights, borrowed: &borrowed, lightgbm, donor };
        let (tasks, ran) = runner.run_all(plan)?;
        let record = Record {
            format: RECORD_FORMAT,
            host: env!("CARGO_PKG_VERSION").to_owned(),
            machine: session.machine(),
            toolchain: session.provenance.as_ref().map(|built| built.toolchain),
            products: plan.products.clone(),
            weights: (weights.values().map(|found| (found.name.clone(), found.digest))).collect(),
            kept_weights,
            borrowed,
            optimism: None,
            tasks,
        };
        Ok((record, ran))
    }

    /// Stores the pretrained networks that predict the test rows as they are, since no prediction
    /// can do without them. Returns their names.
    fn keep_weights(self) -> Result<BTreeSet<String>> {
        let (tasks, Session { root, hashes, .. }) = (&self.plan.tasks, self.session);
        let last = tasks.iter().filter(|task| task.name == self.plan.products.submission.task);
        let awaited: BTreeSet<_> = last.flat_map(schedule::awaited).collect();
        let predicting = tasks.iter().filter(|task| awaited.contains(task.name.as_str()));
        let mut names = BTreeSet::new();
        for source in predicting.flat_map(|task| task.inputs.values()) {
            let Source::Weights { key, .. } = source else { continue };
            let Weights { name, path, digest } = &self.weights[key];
            if !root.store.holds(*digest, hashes) {
                ensure!(root.store.put(&fs::read(path)?)? == *digest, "{name} changed; run again");
            }
            names.insert(name.clone());
        }
        Ok(names)
    }

    /// An entry with the digests, and with no score and no options.
    pub fn entry(self, record: &Record) -> Result<Entry> {
        let (Self { session, plan, folders, .. }, store) = (self, &self.session.root.store);
        let source = session.provenance.as_ref().map(|built| store.put(&built.source));
        Ok(Entry {
            solution: session.recipe.name.clone(),
            profile: session.recipe.profile.clone(),
            time: Entry::now()?,
            metric: None,
            score: None,
            generated: false,
            optimistic: false,
            changes: Vec::new(),
            members: Vec::new(),
            folds: Vec::new(),
            without: BTreeSet::new(),
            reuses: None,
            starts_from: BTreeSet::new(),
            predicts: None,
            result: record.result(),
            recipe: store.put_json(&session.recipe.to_json())?,
            data: folders[DATA].manifest,
            inputs: plan.inputs.keys().map(|name| (name.clone(), folders[name].manifest)).collect(),
            plugin: session.plugin,
            source: source.transpose()?,
            numerics: store.put_json(&record.numerics())?,
            outputs: store.put_json(record)?,
            imported: None,
            parents: Vec::new(),
        })
    }

    /// Appends the entry. The plugin has now run here, and is trusted from now on.
    pub fn enter(self, entry: Entry) -> Result<Run> {
        trust::grant(self.session.root, entry.plugin);
        self.session.hashes.save()?;
        Registry::append(self.session.root, entry)
    }
}

//! What the recorded runs need.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use fs_err as fs;
use host_abi::Digest;
use rayon::prelude::*;
use serde::de::IgnoredAny;

use super::files_in;
use crate::error::bad_input;
use crate::record::{self, Record};
use crate::registry::{Registry, Run};
use crate::root::Root;
use crate::store::Store;

#[derive(Default)]
pub struct Needed {
    pub objects: BTreeSet<Digest>,
    /// By key.
    pub tasks: BTreeSet<Digest>,
}

impl Needed {
    pub fn by_runs(root: &Root) -> Result<Self> {
        let (Registry { mut runs, damage, .. }, store) = (Registry::read(root)?, &root.store);
        if let Some(damage) = damage.first() {
            return Err(bad_input!("{damage}; mend that first, as its files would be lost"));
        }
        // The store outlives a change of git branch, so it remembers entries that this registry lacks.
        let listed: BTreeSet<_> = runs.iter().map(|run| run.id).collect();
        let is_listed = |file: &Path| digest_in_name(file).is_some_and(|id| listed.contains(&id));
        let elsewhere = files_in(&store.entries()).filter(|file| !is_listed(file));
        runs.extend(
            elsewhere.filter_map(|file| Run::from_line(&fs::read_to_string(file).ok()?).ok()),
        );
        let parts = runs.par_iter().try_fold(Self::default, |all, run| all.with_run(run, store));
        parts.try_reduce(Self::default, |mut all, part| {
            all.objects.extend(part.objects);
            all.tasks.extend(part.tasks);
            Ok(all)
        })
    }

    /// Whether a file among the store's objects is needed.
    pub fn has(&self, file: &Path, store: &Store) -> bool {
        digest_in_name(file)
            .is_some_and(|it| self.objects.contains(&it) && store.object(it) == file)
    }

    fn with_run(mut self, Run { id, entry, .. }: &Run, store: &Store) -> Result<Self> {
        // A run that came by git has never had its files here.
        let is_here =
            store.object(entry.outputs).exists() || store.entries().join(id.to_string()).exists();
        let record =
            is_here.then(|| store.get_json::<Record<IgnoredAny>>(entry.outputs)).transpose();
        let record = record
            .map_err(|why| bad_input!("what run {} needs is unknown: {why:#}", id.short()))?;
        self.objects.extend(record::artifacts(entry, record.as_ref()).into_iter().map(|it| it.1));
        self.tasks.extend(record.iter().flat_map(|record| &record.tasks).map(|task| task.key));
        Ok(self)
    }
}

pub fn digest_in_name(file: &Path) -> Option<Digest> {
    file.file_name()?.to_str()?.parse().ok()
}

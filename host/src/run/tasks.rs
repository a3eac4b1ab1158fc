//! One task: its key, and whether it runs, is cached or is taken over.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Once};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use host_abi::{Digest, Plan, Source, Task};
use serde_json::json;

use super::reuse::Donor;
use super::schedule::{self, Earlier};
use super::weights::Weights;
use super::workplace::Performed;
use super::{Session, Workplace};
use crate::files;
use crate::folder::Folder;
use crate::record::{Borrowed, Finished};
use crate::terminal::duration;

pub struct Runner<'a> {
    pub session: &'a Session<'a>,
    pub folders: &'a BTreeMap<String, Folder>,
    pub weights: &'a BTreeMap<String, Weights>,
    pub borrowed: &'a [Borrowed],
    pub lightgbm: Option<(Digest, PathBuf)>,
    pub donor: Option<&'a Donor>,
}

/// A task with its inputs in hand.
struct Ready<'a> {
    task: &'a Task,
    key: Digest,
    digests: BTreeMap<String, Digest>,
    paths: BTreeMap<String, PathBuf>,
}

/// The digest of all that can change a task's output, and of no path, clock or count of jobs.
fn key(task: &Task, inputs: &BTreeMap<String, Digest>, session: &Session<'_>) -> Digest {
    let numerics = json!({ "card": session.card(), "threads": session.compute.threads });
    let identity = json!({
        "plugin": session.plugin,
        "name": task.name,
        "settings": task.settings,
        "inputs": inputs,
        "numerics": task.computes.then_some(numerics),
    });
    Digest::of(identity.to_string())
}

impl Runner<'_> {
    /// Every task's record, and how many had to run.
    pub fn run_all(&self, plan: &Plan) -> Result<(Vec<Finished>, usize)> {
        plan.rehearsals.iter().try_for_each(|task| self.rehearse(task))?;
        let (done, ran) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let first_training = Once::new();
        let (jobs, give_up) = (self.session.jobs, || self.session.give_up());
        let finished = schedule::run(&plan.tasks, jobs, give_up, |task, earlier| {
            let ready = self.prepare(task, earlier)?;
            let activity = format!("running {}", task.name);
            let _lock = (self.session.root.store).lock(&ready.key.to_string(), &activity)?;
            let count = || done.fetch_add(1, Ordering::Relaxed) + 1;
            if let Some(finished) = self.cached(ready.key).or_else(|| self.reused(&ready)) {
                count();
                return Ok(finished);
            }
            if self.is_watched(task) {
                let folder = self.session.root.store.tensorboard();
                first_training.call_once(|| {
                    tracing::info!(
                        "to watch the training: tensorboard --logdir {}",
                        folder.display()
                    );
                });
            }
            let started = Instant::now();
            let finished = self.run(ready)?;
            ran.fetch_add(1, Ordering::Relaxed);
            let (total, time) = (plan.tasks.len(), duration(started.elapsed()));
            tracing::info!("[{}/{total}] {} took {time}", count(), task.name);
            Ok(finished)
        })?;
        let finished: Vec<_> = finished.into_iter().map(Arc::unwrap_or_clone).collect();
        // This also leaves their digests remembered, for the next run.
        for task in &finished {
            let name = &task.name;
            ensure!(self.is_whole(task), "a file of {name} changed; run again");
        }
        Ok((finished, ran.into_inner()))
    }

    /// One that has passed is not tried again.
    fn rehearse(&self, task: &Task) -> Result<()> {
        let Ready { key, paths, .. } = self.prepare(task, &Earlier::new())?;
        let mark = self.session.root.store.cache().join("rehearsed").join(key.to_string());
        if mark.exists() {
            return Ok(());
        }
        let request = self.session.request(task, paths, BTreeMap::new(), &self.workplace(key));
        self.session.rehearse(request)?;
        files::write_whole(&mark, b"")
    }

    fn prepare<'t>(&self, task: &'t Task, earlier: &Earlier<Finished>) -> Result<Ready<'t>> {
        let store = &self.session.root.store;
        let stored = |digest: Digest| (digest, store.object(digest));
        let (mut digests, mut paths) = (BTreeMap::new(), BTreeMap::new());
        for (name, source) in &task.inputs {
            let found = match source {
                Source::Artifact(artifact) => {
                    let task = earlier.get(artifact.task.as_str());
                    task.and_then(|task| task.files.get(&artifact.file)).copied().map(stored)
                }
                Source::Folder(name) => self.folders.get(name).map(|it| stored(it.manifest)),
                Source::Weights { key, .. } => {
                    self.weights.get(key).map(|it| (it.digest, it.path.clone()))
                }
                Source::Borrowed { loan, .. } => Borrowed::find(loan, self.borrowed).map(stored),
                Source::LightGbm => self.lightgbm.clone(),
            };
            let missing = || format!("nothing makes the input `{name}` of {}", task.name);
            let (digest, path) = found.with_context(missing)?;
            digests.insert(name.clone(), digest);
            paths.insert(name.clone(), path);
        }

        let key = key(task, &digests, self.session);
        Ok(Ready { task, key, digests, paths })
    }

    fn workplace(&self, key: Digest) -> Workplace {
        Workplace(self.session.root.store.workplaces().join(key.to_string()))
    }

    fn is_watched(&self, task: &Task) -> bool {
        task.trains && !self.session.root.is_scratch
    }

    fn events(&self, task: &Task, key: Digest) -> PathBuf {
        let Session { root, recipe, .. } = self.session;
        let profile = recipe.profile.as_ref().map(|it| format!(".{it}")).unwrap_or_default();
        root.store.events(&format!("{}{profile}", recipe.name), &task.name, key)
    }

    fn cached(&self, key: Digest) -> Option<Finished> {
        let store = &self.session.root.store;
        let finished: Finished = files::read_json(&store.finished_task(key)).ok()?;
        // The host may have been killed between writing that note and moving the files.
        self.workplace(key).hand_in(&finished.files, store).ok()?;
        Some(finished).filter(|finished| finished.key == key && self.is_whole(finished))
    }

    /// Never put in the cache: a run without `--reuse` has only its own plugin's work.
    fn reused(&self, ready: &Ready<'_>) -> Option<Finished> {
        let offered = self.donor?.offer(ready.task, &ready.digests);
        offered.filter(|finished| self.is_whole(finished))
    }

    fn is_whole(&self, task: &Finished) -> bool {
        let Session { root, hashes, .. } = self.session;
        (task.files.values()).all(|digest| root.store.holds(*digest, hashes))
    }

    fn run(&self, Ready { task, key, digests, paths }: Ready<'_>) -> Result<Finished> {
        let store = &self.session.root.store;
        let workplace = self.workplace(key);
        // A note whose files were lost must not be taken for that of this try.
        files::if_present(fs::remove_file(store.finished_task(key)))?;
        let location = |(name, folder): (&String, &Folder)| (name.clone(), folder.path.clone());
        let folders = self.folders.iter().map(location).collect();
        let mut request = self.session.request(task, paths, folders, &workplace);
        request.events = self.is_watched(task).then(|| self.events(task, key));
        let Performed { outputs, files: written, seconds } =
            self.session.perform(task, key, request, &workplace)?;

        let results = BTreeSet::from_iter(outputs.results);
        for name in &results {
            ensure!(written.contains_key(name), "{} wrote no {name}", task.name);
        }
        let finished = Finished {
            name: task.name.clone(),
            key,
            settings: task.settings.clone(),
            inputs: digests,
            files: written,
            results,
            numerics: outputs.numerics,
            fast_paths: outputs.fast_paths,
            seconds,
            reused_from: None,
        };
        files::write_whole(&store.finished_task(key), &serde_json::to_vec(&finished)?)?;
        workplace.hand_in(&finished.files, store)?;
        Ok(finished)
    }
}

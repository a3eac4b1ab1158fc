//! The account of a run's tasks, which an entry's `outputs` digest names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use host_abi::names::Network;
use host_abi::{
    Artifact, Digest, FastPaths, Loan, Numerics, Products, Report, SetFiles, TrainingRows,
};
use host_tables::{FoldsById, Sheet};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::bad_input;
use crate::files;
use crate::registry::{Entry, Run};
use crate::store::Store;

/// The version of this record and of the files that it points to.
pub const RECORD_FORMAT: u32 = 2;

/// The tasks' settings are most of its text. With `IgnoredAny` for them, it is read much sooner.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record<Settings = Value> {
    pub format: u32,
    /// The version of `host` that wrote it.
    pub host: String,
    /// Its processor, cores and system, for people.
    pub machine: String,
    /// What the plugin was compiled with, if `host` compiled it.
    pub toolchain: Option<Digest>,
    pub products: Products,
    /// The digests of pretrained weights, by name.
    pub weights: BTreeMap<String, Digest>,
    /// The only ones of those that the store keeps: networks that predict as they are.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub kept_weights: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub borrowed: Vec<Borrowed>,
    /// Why the scores are optimistic for what it borrowed, which its plugin cannot know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub optimism: Option<String>,
    pub tasks: Vec<Finished<Settings>>,
}

/// A task that ran to its end.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Finished<Settings = Value> {
    pub name: String,
    pub key: Digest,
    pub settings: Settings,
    pub inputs: BTreeMap<String, Digest>,
    pub files: BTreeMap<String, Digest>,
    /// The files that the result digest covers.
    pub results: BTreeSet<String>,
    pub numerics: Option<Numerics>,
    #[serde(default, skip_serializing_if = "FastPaths::is_empty")]
    pub fast_paths: FastPaths,
    pub seconds: f64,
    /// Set where `--reuse` took it over. Its key is then that of the other plugin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reused_from: Option<Origin>,
}

/// The run and the plugin that really did a task's work.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Origin {
    pub run: Digest,
    pub plugin: Digest,
}

/// A file of an earlier run that a task read. The store keeps it for both runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Borrowed {
    #[serde(flatten)]
    pub loan: Loan,
    /// The earlier run's id where it was made.
    pub run: Digest,
    pub digest: Digest,
}

impl Borrowed {
    /// The digest of the file that answered a loan.
    pub fn find(loan: &Loan, among: &[Self]) -> Option<Digest> {
        among.iter().find(|it| it.loan == *loan).map(|it| it.digest)
    }
}

impl Record {
    /// For a command that cannot do without it.
    pub fn of(run: &Run, store: &Store) -> Result<Self> {
        store.get_json(run.entry.outputs).map_err(|why| {
            bad_input!(
                "the store lacks the record of run {}; import its bundle ({why:#})",
                run.id.short()
            )
        })
    }

    pub fn task(&self, name: &str) -> Option<&Finished> {
        self.tasks.iter().find(|task| task.name == name)
    }

    /// The tasks that trained a network, each with it.
    pub fn trainings(&self) -> impl Iterator<Item = (Network<'_>, &Finished)> {
        self.tasks.iter().filter_map(|task| Some((Network::of_training(&task.name)?, task)))
    }

    /// The tasks that ran one network on these rows, each with it.
    pub fn predictions(&self, rows: &str) -> impl Iterator<Item = (Network<'_>, &Finished)> {
        self.tasks.iter().filter_map(|task| Some((Network::of_prediction(&task.name, rows)?, task)))
    }

    /// The path of an artifact that still has its digest.
    pub fn verified(&self, artifact: &Artifact, store: &Store) -> Result<PathBuf> {
        store.verified(self.digest_of(artifact)?)
    }

    pub fn digest_of(&self, artifact: &Artifact) -> Result<Digest> {
        let digest = self.task(&artifact.task).and_then(|task| task.files.get(&artifact.file));
        (digest.copied()).with_context(|| format!("the run has no file {artifact}"))
    }

    pub fn report(&self, store: &Store) -> Result<Report> {
        let mut report: Report = store.get_json(self.digest_of(&self.products.report)?)?;
        report.optimism.extend(self.optimism.clone());
        Ok(report)
    }

    /// The task that wrote the submission.
    pub fn submission(&self) -> Option<&Finished> {
        self.task(&self.products.submission.task)
    }

    /// A set that has no folds holds out nothing.
    pub fn folds_of(&self, set: &SetFiles, store: &Store) -> Result<FoldsById> {
        let Some(file) = &set.folds else { return Ok(FoldsById::default()) };
        Ok(FoldsById::read(&self.verified(file, store)?)?)
    }

    /// The set and the id of each row that a network trains on.
    pub fn training_rows(
        &self,
        rows: &TrainingRows,
        store: &Store,
    ) -> Result<Vec<(String, String)>> {
        let sheet = Sheet::read(&self.verified(&rows.file, store)?, &["set", "id"])?;
        Ok(sheet.texts("set")?.into_iter().zip(sheet.texts("id")?).collect())
    }

    /// A table of held-out predictions that the report names.
    pub fn table(&self, file: &str) -> Artifact {
        let (task, file) = (self.products.report.task.clone(), file.to_owned());
        Artifact { task, file }
    }

    /// The files that are copied out for people: the submission, then a run's out-of-fold table or a
    /// prediction's probabilities.
    pub fn handed_over(&self, report: &Report) -> Vec<Artifact> {
        let oof = report.scores.last().map(|own| self.table(&own.file));
        let submission = Some(self.products.submission.clone());
        submission.into_iter().chain(oof).chain(self.products.probabilities.clone()).collect()
    }

    /// Copies out the files that are [handed over](Self::handed_over), and returns their paths.
    pub fn hand_over(&self, run: Digest, store: &Store) -> Result<Vec<PathBuf>> {
        let copy = |artifact: &Artifact| {
            ensure!(files::is_inside(&artifact.file), "{artifact} is no name of a file");
            let copy = store.handover(run).join(&artifact.file);
            files::write_whole(&copy, &store.get(self.digest_of(artifact)?)?)?;
            Ok(copy)
        };
        self.handed_over(&self.report(store)?).iter().map(copy).collect()
    }

    /// The digest of a `sha256sum` listing of the results, sorted by name.
    pub fn result(&self) -> Digest {
        let results = self.files().filter(|(_, _, is_result)| *is_result);
        let sorted: BTreeMap<_, _> = results.map(|(name, digest, _)| (name, digest)).collect();
        let line = |(name, digest)| format!("{digest}  {name}\n");
        Digest::of(sorted.into_iter().map(line).collect::<Vec<_>>().concat())
    }

    pub fn numerics(&self) -> BTreeSet<&Numerics> {
        self.tasks.iter().flat_map(|task| &task.numerics).collect()
    }

    /// How many tasks there are of each kind, such as `train`, and their seconds together.
    pub fn seconds_by_kind(&self) -> BTreeMap<&str, (usize, f64)> {
        let mut kinds: BTreeMap<&str, (usize, f64)> = BTreeMap::new();
        for task in &self.tasks {
            let total = kinds.entry(task.name.split('/').next().unwrap_or_default()).or_default();
            *total = (total.0 + 1, total.1 + task.seconds);
        }
        kinds
    }

    /// A path counts as used if no task had to do without it.
    pub fn fast_paths(&self) -> FastPaths {
        let mut all = FastPaths::default();
        self.tasks.iter().for_each(|task| all.add(&task.fast_paths));
        all
    }
}

impl<Settings> Record<Settings> {
    fn files(&self) -> impl Iterator<Item = (String, Digest, bool)> {
        self.tasks.iter().flat_map(|task| {
            task.files.iter().map(|(file, digest)| {
                let is_result = task.results.contains(file);
                (format!("{}/{file}", task.name), *digest, is_result)
            })
        })
    }
}

/// Every stored file of a run, by name. Without its record, only those that the entry names.
pub fn artifacts<S>(entry: &Entry, record: Option<&Record<S>>) -> Vec<(String, Digest)> {
    let named = [
        ("recipe", Some(entry.recipe)),
        ("data", Some(entry.data)),
        ("plugin", Some(entry.plugin)),
        ("source", entry.source),
        ("numerics", Some(entry.numerics)),
        ("outputs", Some(entry.outputs)),
        ("imported entry", entry.imported),
    ];
    let own = |(name, digest): (&str, Option<Digest>)| Some((name.to_owned(), digest?));
    let written = record.into_iter().flat_map(Record::files);
    let written = written.map(|(name, digest, _)| (name, digest));
    let inputs = entry.inputs.iter().map(|(name, digest)| (format!("input {name}"), *digest));
    let tasks = record.iter().flat_map(|record| &record.tasks);
    let plugin_of = |origin: Origin| (format!("plugin of {}", origin.run.short()), origin.plugin);
    let donors: BTreeSet<_> = tasks.filter_map(|task| task.reused_from.map(plugin_of)).collect();
    let borrowed = record.iter().flat_map(|record| &record.borrowed);
    let borrowed =
        borrowed.map(|it| (format!("{} of {}", it.loan.artifact, it.run.short()), it.digest));
    let kept = record.iter().flat_map(|record| {
        let kept = record.weights.iter().filter(|(name, _)| record.kept_weights.contains(*name));
        kept.map(|(name, digest)| (format!("weights {name}"), *digest))
    });
    let taken = inputs.chain(donors).chain(borrowed).chain(kept);
    named.into_iter().filter_map(own).chain(taken).chain(written).collect()
}

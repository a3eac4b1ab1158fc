//! Audits: is a run what its record says? `docs/auditing.md` says what each level proves.
//!
//! The first two levels need no libtorch and run nobody's code. The others are in `rerun`.

mod afresh;
mod files;
mod leaks;
mod lineage;
mod options;
mod rerun;
mod scores;
mod signers;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use host_abi::{DATA, Digest};

use self::files::Rehasher;
pub use self::options::{Evidence, Options};
use self::verdict::Finding;
pub use self::verdict::{Check, Level, Remark, Verdict, exit};
use crate::error::bad_input;
use crate::record::Record;
use crate::registry::{Entry, Registry, Run};
use crate::root::Root;
use crate::run::inputs;
use crate::scratch::Scratch;
use crate::words::listing;

/// `pinned` are the ids that `host head` once printed.
pub fn check_registry(registry: &Registry, pinned: &[Digest]) -> Vec<Check> {
    let mut findings = vec![match (registry.runs.len(), &registry.damage[..]) {
        (0, []) => (Verdict::Unchecked, "no run is recorded here".to_owned()),
        (1, []) => (Verdict::Match, "the registry's one id".to_owned()),
        (count, []) => (Verdict::Match, format!("the registry's {count} ids and their parents")),
        (_, damage) => (Verdict::Mismatch, listing(damage)),
    }];
    for head in pinned {
        findings.push(if registry.runs.iter().any(|run| run.id == *head) {
            (Verdict::Match, format!("the history holds the pinned head {}", head.short()))
        } else {
            (
                Verdict::Mismatch,
                format!("the history was rewritten or shortened: it lacks the pinned head {head}"),
            )
        });
    }
    findings
        .into_iter()
        .map(|(verdict, detail)| Check { run: None, level: Level::Files, verdict, detail })
        .collect()
}

/// Findings, each with its level.
type Leveled = Vec<(Level, Finding)>;

pub struct Auditor<'a> {
    root: &'a Root,
    registry: &'a Registry,
    options: &'a Options,
    /// The folders that the auditor keeps elsewhere than where the run found them.
    given: BTreeMap<String, PathBuf>,
    /// The given ones that only some of the runs can have read.
    ambiguous: BTreeSet<String>,
    rehasher: Rehasher,
}

impl<'a> Auditor<'a> {
    pub fn new(
        root: &'a Root,
        registry: &'a Registry,
        options: &'a Options,
        runs: &[&Run],
    ) -> Result<Self> {
        options.evidence.allowed_signers.iter().try_for_each(|file| signers::check_file(file))?;
        if options.rebuild && options.level < Level::Predictions {
            return Err(bad_input!(
                "--rebuild needs a level that runs the plugin: predictions, replay or retrain"
            ));
        }
        let given = inputs::locate(options.evidence.data.as_ref(), &options.evidence.inputs)?;
        let mut ambiguous = BTreeSet::new();
        for name in given.keys() {
            let folders = runs.iter().flat_map(|run| run.entry.folders());
            match folders.filter(|(own, _)| own == name).collect::<BTreeSet<_>>().len() {
                0 if !runs.is_empty() => {
                    return Err(bad_input!("--input {name}: no audited run has such an input"));
                }
                0 | 1 => {}
                _ => drop(ambiguous.insert(name.clone())),
            }
        }
        Ok(Self { root, registry, options, given, ambiguous, rehasher: Rehasher::default() })
    }

    pub fn check(&mut self, run: &Run) -> Result<(Vec<Check>, Vec<Remark>)> {
        let allowed = self.options.evidence.allowed_signers.as_ref();
        let signed = allowed.map(|it| signers::check(run, self.root, it)).transpose()?;
        let signed = signed.into_iter().flatten().collect();
        let (found, remarks) = if self.root.store.object(run.entry.outputs).exists() {
            self.check_stored(run, signed)?
        } else {
            let made = afresh::check(run, &self.folders(&run.entry), self.options)?;
            let signed = signed.into_iter().map(|finding| (Level::Files, finding));
            (signed.chain([(self.options.level, made)]).collect(), Vec::new())
        };
        let check =
            |(level, (verdict, detail))| Check { run: Some(run.id), level, verdict, detail };
        Ok((found.into_iter().map(check).collect(), remarks))
    }

    /// For a run whose record is in the store. `signed` is what its signatures have shown.
    fn check_stored(&mut self, run: &Run, signed: Vec<Finding>) -> Result<(Leveled, Vec<Remark>)> {
        let (root, options, store) = (self.root, self.options, &self.root.store);
        let mut folders = self.folders(&run.entry);
        let record = store.get_json::<Record>(run.entry.outputs);
        let mut hashed = files::check(run, &record, store, &mut self.rehasher);
        let is_mismatch = |(verdict, _): &Finding| *verdict == Verdict::Mismatch;
        let goes_deep = options.level >= Level::Predictions && !hashed.iter().any(is_mismatch);
        let scratch = goes_deep.then(Scratch::new).transpose()?;
        let bench = scratch
            .as_ref()
            .map(|scratch| rerun::Bench::open(run, root, scratch, options))
            .transpose()?;
        if let Some(Ok(bench)) = &bench {
            bench.generate_absent(&mut folders);
        }
        for (name, manifest) in run.entry.folders() {
            let folder = folders.get(name).map(PathBuf::as_path);
            match files::check_folder(name, manifest, folder, store, &mut self.rehasher) {
                Ok(findings) => hashed.extend(findings),
                Err(absence) => {
                    hashed.push(absence);
                    folders.remove(name);
                }
            }
        }
        let is_whole = hashed.iter().all(|(verdict, _)| *verdict == Verdict::Match);
        hashed.extend(
            record.iter().flat_map(|it| lineage::check(&run.entry, it, self.registry, store)),
        );
        hashed.extend(signed);

        let mut found: Vec<_> = hashed.into_iter().map(|finding| (Level::Files, finding)).collect();
        let mut remarks = Vec::new();
        if options.level >= Level::Scores {
            let (entry, data) = (&run.entry, folders.get(DATA).map(PathBuf::as_path));
            let mut scores = scores::check(entry, &record, data, store, options.level);
            if let Ok(record) = &record {
                scores.extend(lineage::check_scores(entry, record, self.registry, store));
                let remark = |detail| Remark { run: run.id, detail };
                remarks.extend(leaks::find(record, store).into_iter().map(remark));
            }
            found.extend(scores.into_iter().map(|finding| (Level::Scores, finding)));
        }
        let unchecked = |why: String| (options.level, (Verdict::Unchecked, why));
        match bench {
            _ if options.level < Level::Predictions => {}
            Some(Ok(bench)) if is_whole && !found.iter().any(|(_, it)| is_mismatch(it)) => {
                found.extend(bench.check(&folders)?);
            }
            Some(Err(why)) => found.push(unchecked(why)),
            _ => found.push(unchecked(
                "nothing is run again while a check above fails or lacks its files".to_owned(),
            )),
        }
        Ok((found, remarks))
    }

    /// Those that are at hand.
    pub fn folders(&self, entry: &Entry) -> BTreeMap<String, PathBuf> {
        let place = |(name, manifest): (&str, Digest)| {
            // Generated inputs lie beside the generated data.
            let beside = self
                .given
                .get(DATA)
                .filter(|_| entry.generated)
                .map(|data| data.with_file_name(name));
            let mut places =
                [self.given.get(name).cloned(), beside, self.root.store.location(manifest)];
            if self.ambiguous.contains(name)
                || self.ambiguous.contains(DATA) && !self.given.contains_key(name)
            {
                places.rotate_right(1);
            }
            Some((name.to_owned(), places.into_iter().flatten().find(|folder| folder.is_dir())?))
        };
        entry.folders().filter_map(place).collect()
    }
}

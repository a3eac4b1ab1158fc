//! The `files` level: every artifact and data file is read and hashed again.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use host_abi::{DATA, Digest, Manifest};

use super::{Finding, Verdict};
use crate::files::is_inside;
use crate::folder::on_all_cores;
use crate::record::{self, RECORD_FORMAT, Record};
use crate::registry::{Entry, Run};
use crate::store::Store;
use crate::words::listing;

/// A file by its name for people, its path and its recorded digest.
type Expected = (String, PathBuf, Digest);

/// Hashes each file, and goes through each folder, once in an audit, however many runs share it.
#[derive(Default)]
pub struct Rehasher {
    files: HashMap<OsString, Option<Digest>>,
    /// By name, manifest and path.
    folders: BTreeMap<(String, Digest, PathBuf), Checked>,
}

/// What a folder's files show, or why there is no folder to check.
type Checked = Result<Vec<Finding>, Finding>;

/// The names of those among `count` files that lack their digests.
struct Faults {
    count: usize,
    changed: Vec<String>,
    absent: Vec<String>,
}

impl Rehasher {
    fn compare(&mut self, files: Vec<Expected>) -> Faults {
        let hash = |(_, path, _): &Expected| match self.files.get(path.as_os_str()) {
            Some(known) => *known,
            // A pipe or a device would never end.
            None => path.is_file().then(|| Digest::of_file(path).ok())?,
        };
        let (digests, count) = (on_all_cores(&files, hash), files.len());
        let (mut changed, mut absent) = (Vec::new(), Vec::new());
        for ((name, path, recorded), found) in files.into_iter().zip(digests) {
            match found {
                Some(found) if found == recorded => {}
                Some(_) => changed.push(format!("{name} ({})", path.display())),
                None => absent.push(name),
            }
            self.files.insert(path.into_os_string(), found);
        }
        Faults { count, changed, absent }
    }
}

impl Faults {
    /// Competitions share a few names, such as `train.csv`. That those differ shows no forgery.
    fn are_of_another_folder(&self) -> bool {
        self.changed.len() + self.absent.len() == self.count && 2 * self.absent.len() > self.count
    }

    fn findings(self, what: &str) -> Vec<Finding> {
        let Self { count, changed, absent } = self;
        let mut findings = Vec::new();
        if !changed.is_empty() {
            findings.push((Verdict::Mismatch, format!("changed {what}: {}", listing(&changed))));
        }
        if !absent.is_empty() {
            let detail = format!("absent or unreadable {what}: {}", listing(&absent));
            findings.push((Verdict::Unchecked, detail));
        }
        if findings.is_empty() {
            findings.push((Verdict::Match, format!("{count} {what}")));
        }
        findings
    }
}

pub fn check(
    run: &Run,
    record: &Result<Record>,
    store: &Store,
    rehasher: &mut Rehasher,
) -> Vec<Finding> {
    let stored = record::artifacts(&run.entry, record.as_ref().ok());
    let place = |(name, digest)| (name, store.object(digest), digest);
    let mut artifacts: Vec<Expected> = stored.into_iter().map(place).collect();
    artifacts.extend(record.iter().flat_map(|record| copies(run, record, store)));

    let mut findings = rehasher.compare(artifacts).findings("artifacts");
    findings.push(match record {
        Ok(record) => check_record(&run.entry, record),
        Err(why) => (Verdict::Unchecked, format!("the result digest: {why:#}")),
    });
    findings.extend(run.entry.imported.map(|first| check_import(&run.entry, first, store)));
    findings
}

fn check_import(entry: &Entry, first: Digest, store: &Store) -> Finding {
    let Ok(table) = store.get(first) else {
        return (Verdict::Unchecked, format!("the imported entry {} is absent", first.short()));
    };
    let foreign = Run::from_line(&format!("{first} = {}", String::from_utf8_lossy(&table)));
    let as_imported = |run: Run| Entry {
        imported: Some(first),
        time: entry.time,
        parents: entry.parents.clone(),
        ..run.entry
    };
    if foreign.map(as_imported).as_ref() == Ok(entry) {
        (Verdict::Match, format!("it says what the imported entry {} says", first.short()))
    } else {
        (
            Verdict::Mismatch,
            format!("it does not say what the imported entry {} says", first.short()),
        )
    }
}

/// The copies that were handed to the user, where they are still there.
fn copies(run: &Run, record: &Record, store: &Store) -> Vec<Expected> {
    let handed_over = record.report(store).map(|report| record.handed_over(&report));
    let copy = |artifact: host_abi::Artifact| {
        let path = store.handover(run.id).join(&artifact.file);
        let digest = record.digest_of(&artifact).ok()?;
        (is_inside(&artifact.file) && path.exists())
            .then(|| (format!("the copy of {artifact}"), path, digest))
    };
    handed_over.into_iter().flatten().filter_map(copy).collect()
}

fn check_record(entry: &Entry, record: &Record) -> Finding {
    let (verdict, detail) = if record.format > RECORD_FORMAT {
        (Verdict::Unchecked, "the record is of a later format; install a newer host")
    } else if record.result() != entry.result {
        (Verdict::Mismatch, "the entry's result digest is not that of its outputs")
    } else if entry.reuses.is_some() != record.tasks.iter().any(|task| task.reused_from.is_some()) {
        (Verdict::Mismatch, "the entry and its tasks differ on whether any was taken over")
    } else if Store::digest_of_json(&record.numerics()) != Some(entry.numerics) {
        (Verdict::Mismatch, "the entry's numerics are not those of its tasks")
    } else {
        (Verdict::Match, "the result digest and the numerics")
    };
    (verdict, detail.to_owned())
}

pub fn absent_folder(name: &str) -> String {
    format!("the {name} folder is absent; give {}", option_for(name))
}

fn option_for(name: &str) -> String {
    if name == DATA { "--data DIR".to_owned() } else { format!("--input {name}=PATH") }
}

/// Checks the data, or the input of this name.
pub fn check_folder(
    name: &str,
    manifest: Digest,
    folder: Option<&Path>,
    store: &Store,
    rehasher: &mut Rehasher,
) -> Checked {
    let folder = folder.ok_or_else(|| (Verdict::Unchecked, absent_folder(name)))?;
    let key = (name.to_owned(), manifest, folder.to_owned());
    if let Some(checked) = rehasher.folders.get(&key) {
        return checked.clone();
    }
    let manifest: Manifest = match store.get_json(manifest) {
        Ok(manifest) => manifest,
        Err(why) => return Ok(vec![(Verdict::Unchecked, format!("the {name} folder: {why:#}"))]),
    };
    if let Some(file) = manifest.keys().find(|file| !is_inside(file)) {
        return Ok(vec![(Verdict::Mismatch, format!("{file} lies outside the {name} folder"))]);
    }
    let place = |(file, digest): (String, Digest)| {
        let path = folder.join(&file);
        (file, path, digest)
    };
    let faults = rehasher.compare(manifest.into_iter().map(place).collect());
    let checked = if faults.are_of_another_folder() {
        let (folder, count, option) = (folder.display(), faults.count, option_for(name));
        let why = format!("it has none of the {count} recorded files; give {option}");
        Err((Verdict::Unchecked, format!("{folder} is not this run's {name} folder: {why}")))
    } else {
        Ok(faults.findings(&format!("{name} files")))
    };
    rehasher.folders.insert(key, checked.clone());
    checked
}

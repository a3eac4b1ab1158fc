//! `host import`: the whole archive is checked before anything is written.
//!
//! No name in it ever becomes a path. Files are stored under the digests that they are found to have.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use fs_err as fs;
use host_abi::Digest;
use rayon::prelude::*;

use super::{ENTRY, FORMAT, OBJECTS, SIGNATURES, SUMMARY};
use crate::error::bad_input;
use crate::files;
use crate::record::{self, RECORD_FORMAT, Record};
use crate::registry::{Entry, Registry, Run};
use crate::root::Root;
use crate::signature::Signatures;

const MOST_FILES: usize = 1_000_000;
const MOST_SIGNATURES: usize = 1_000;
/// For the entry, the summary and each signature.
const LARGEST_TEXT: u64 = 1 << 20;
const LARGEST_RECORD: u64 = 256 << 20;

/// What a whole bundle holds.
struct Contents {
    run: Run,
    record: Record,
    objects: BTreeMap<Digest, Place>,
    signatures: Vec<Vec<u8>>,
}

/// Where in the archive a file's content lies.
#[derive(Clone, Copy)]
struct Place {
    start: u64,
    size: u64,
}

impl Place {
    fn open(self, bundle: &Path) -> Result<impl Read> {
        let mut file = fs::File::open(bundle)?;
        file.seek(SeekFrom::Start(self.start))?;
        Ok(file.take(self.size))
    }
}

/// The local entry, which is the run's own if it was made or imported here before.
pub fn import(bundle: &Path, root: &Root) -> Result<Run> {
    if !bundle.is_file() {
        return Err(bad_input!("there is no file {}", bundle.display()));
    } else if !is_one(bundle) {
        return Err(bad_input!("{} is no bundle; `host export` writes one", bundle.display()));
    }
    let contents = verify(bundle)
        .map_err(|why| bad_input!("{} is not a whole bundle: {why:#}", bundle.display()))?;
    let (Contents { run: foreign, record, objects, signatures }, store) = (contents, &root.store);
    // A registry of a later format stops it before anything is written.
    Registry::read_and_warn(root)?;

    let (_at_work, _) = store.open()?;
    objects.par_iter().try_for_each(|(&digest, place)| {
        let is_unchanged = store.put_from(&mut place.open(bundle)?, digest)?;
        ensure!(is_unchanged, "the bundle changed while it was read");
        Ok(())
    })?;
    for signature in signatures {
        Signatures::of(&foreign, root).add(&signature)?;
    }
    let run = cite(foreign, root)?;
    record.hand_over(run.id, store)?;
    Ok(run)
}

/// The local entry that repeats a foreign one. It is appended unless there is one.
pub(super) fn cite(foreign: Run, root: &Root) -> Result<Run> {
    root.store.put(foreign.table.as_bytes())?;
    let known = Registry::read(root)?.runs.into_iter().find(|run| run.first_id() == foreign.id);
    if let Some(known) = known {
        tracing::info!("run {} is recorded here already", foreign.id.short());
        return Ok(known);
    }
    Registry::append(
        root,
        Entry { imported: Some(foreign.id), time: Entry::now()?, ..foreign.entry },
    )
}

/// Whether a file starts as a bundle does: a tar archive opens with its first file's name.
fn is_one(file: &Path) -> bool {
    let mut start = [0; ENTRY.len()];
    fs::File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == ENTRY.as_bytes()
}

/// The run that a file says it holds, if it starts as a bundle does.
pub fn run_of(file: &Path) -> Option<Digest> {
    let mut archive = tar::Archive::new(fs::File::open(file).ok()?);
    let first = archive.entries().ok()?.raw(true).next()?.ok()?;
    Some(read_entry(&io::read_to_string(first.take(LARGEST_TEXT)).ok()?).ok()?.id)
}

fn verify(bundle: &Path) -> Result<Contents> {
    let (mut run, mut record) = (None::<Run>, None::<Record>);
    let (mut objects, mut signatures) = (BTreeMap::new(), Vec::new());
    each_file(bundle, |name, place, content| {
        let mut text = |limit: u64| {
            ensure!(place.size <= limit, "{name} is over {} MiB", limit >> 20);
            let mut bytes = Vec::new();
            content.read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        match (&run, name.strip_prefix(OBJECTS).map(str::parse::<Digest>)) {
            (None, _) if name == ENTRY => {
                run = Some(read_entry(&String::from_utf8(text(LARGEST_TEXT)?)?)?);
            }
            (None, _) => bail!("it starts with {name}, not with {ENTRY}"),
            (Some(run), Some(Ok(digest))) => {
                let found = if digest == run.entry.outputs {
                    let bytes = text(LARGEST_RECORD)?;
                    record = serde_json::from_slice(&bytes).ok();
                    Digest::of(bytes)
                } else {
                    Digest::of_copy(content, &mut io::sink())?
                };
                ensure!(found == digest, "{name} was changed or cut off");
                objects.insert(digest, place);
            }
            _ if name == SUMMARY => drop(text(LARGEST_TEXT)?),
            _ if name.strip_prefix(SIGNATURES).is_some_and(|rest| !rest.contains('/')) => {
                ensure!(
                    signatures.len() < MOST_SIGNATURES,
                    "it has over {MOST_SIGNATURES} signatures"
                );
                signatures.push(text(LARGEST_TEXT)?);
            }
            _ => bail!("{name} has no place in one"),
        }
        Ok(())
    })?;

    let run = run.context("it is empty")?;
    let record = record.context("it lacks the record of the run's tasks")?;
    let wanted = record::artifacts(&run.entry, Some(&record));
    if let Some((name, _)) = wanted.iter().find(|(_, digest)| !objects.contains_key(digest)) {
        bail!("it lacks {name}");
    }
    let wanted: BTreeSet<_> = wanted.into_iter().map(|(_, digest)| digest).collect();
    ensure!(objects.keys().eq(&wanted), "it holds files that its run does not name");
    ensure!(record.result() == run.entry.result, "its entry's result is not that of its files");
    ensure!(
        record.format <= RECORD_FORMAT,
        "its record is of a later format; install a newer host"
    );

    let report = objects[&record.digest_of(&record.products.report)?].open(bundle)?;
    let report = serde_json::from_reader(BufReader::new(report.take(LARGEST_RECORD))).ok();
    for artifact in record.handed_over(&report.context("its report makes no sense")?) {
        ensure!(files::is_inside(&artifact.file), "{artifact} is no name of a file");
        record.digest_of(&artifact)?;
    }
    Ok(Contents { run, record, objects, signatures })
}

pub(super) fn read_entry(text: &str) -> Result<Run> {
    let (format, line) = text.trim_end().split_once('\n').context("it has no entry")?;
    ensure!(
        (1..=FORMAT).any(|known| format == format!("format = {known}")),
        "it has `{format}`, and this host reads up to {FORMAT}; install a newer host"
    );
    let run = Run::from_line(line).map_err(|why| anyhow!(why))?;
    ensure!(run.entry.imported.is_none(), "its entry is not the run's first");
    Ok(run)
}

/// Calls `visit` with the name, the place and the content of each file.
fn each_file(
    bundle: &Path,
    mut visit: impl FnMut(&str, Place, &mut dyn Read) -> Result<()>,
) -> Result<()> {
    let mut archive = tar::Archive::new(BufReader::new(fs::File::open(bundle)?));
    // Raw, so that no long name or sparse map is read into memory. A bundle has neither.
    for (count, file) in archive.entries()?.raw(true).enumerate() {
        let mut file = file?;
        let name = String::from_utf8_lossy(&file.path_bytes()).into_owned();
        ensure!(count < MOST_FILES, "it has over {MOST_FILES} files");
        ensure!(file.header().entry_type().is_file(), "{name} is not a plain file");
        let place = Place { start: file.raw_file_position(), size: file.size() };
        visit(&name, place, &mut file)?;
    }
    Ok(())
}

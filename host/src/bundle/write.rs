//! `host export`

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use fs_err as fs;
use host_abi::Digest;

use super::{ENTRY, FORMAT, OBJECTS, SIGNATURES, SUMMARY, summary};
use crate::error::bad_input;
use crate::files;
use crate::record::{self, Record};
use crate::registry::Run;
use crate::root::Root;
use crate::signature::Signatures;
use crate::sources::archive::append;
use crate::store::Store;

/// Returns the number of artifacts. The same run gives the same bytes.
pub fn export(run: &Run, root: &Root, out: &Path) -> Result<usize> {
    let store = &root.store;
    let entry = entry_text(run, store)?;
    let record = Record::of(run, store)?;
    let mut artifacts = record::artifacts(&run.entry, Some(&record));
    let mut seen = BTreeSet::from_iter(run.entry.imported);
    artifacts.retain(|(_, digest)| seen.insert(*digest));

    files::write_whole_with(out, |file| {
        let mut archive = tar::Builder::new(file);
        append(&mut archive, ENTRY, entry.as_bytes())?;
        append(&mut archive, SUMMARY, summary::of(run, &record)?.as_bytes())?;
        for file in Signatures::of(run, root).files()? {
            let signature = fs::read(file)?;
            append(
                &mut archive,
                format!("{SIGNATURES}{}.sig", Digest::of(&signature).short()),
                &signature,
            )?;
        }
        for (name, digest) in &artifacts {
            append(
                &mut archive,
                format!("{OBJECTS}{digest}"),
                &store.get(*digest).map_err(|why| lacks(name, &why))?,
            )?;
        }
        Ok(archive.finish()?)
    })?;
    Ok(artifacts.len())
}

/// The file [`ENTRY`], with the run's line as it was first written.
pub(super) fn entry_text(run: &Run, store: &Store) -> Result<String> {
    let table = match run.entry.imported {
        Some(first) => {
            String::from_utf8(store.get(first).map_err(|why| lacks("the entry", &why))?)?
        }
        None => run.table.clone(),
    };
    Ok(format!("format = {FORMAT}\n{} = {table}\n", run.first_id()))
}

fn lacks(name: &str, why: &anyhow::Error) -> anyhow::Error {
    bad_input!("cannot export {name}: {why:#}; see `host audit`")
}

//! `registry.toml`: the hashed record of runs.
//!
//! Each entry is one line and is read by itself. So git's union merge joins two branches, and a
//! damaged line can be named while the others stay usable.

mod entry;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use host_abi::Digest;
use rayon::prelude::*;

pub use self::entry::{Entry, Run};
use crate::error::bad_input;
use crate::files;
use crate::root::{REGISTRY_FILE, Root};

/// A registry stays at format 1 until an entry has a lineage.
const FORMAT: u32 = 2;
const FIRST_FORMAT: &str = "format = 1";
const TITLE: &str = "# Runs recorded by `host`, one a line. `host audit --all` checks them.";
const RUNS_TABLE: &str = "[runs]";
const MERGE_RULE: &str = "registry.toml merge=union";

#[derive(Debug, Default)]
pub struct Registry {
    /// The intact entries, in the file's order.
    pub runs: Vec<Run>,
    /// Edited lines and missing parents.
    pub damage: Vec<String>,
    /// The root's, for messages.
    folder: PathBuf,
}

impl Registry {
    pub fn read(root: &Root) -> Result<Self> {
        let bytes = files::if_present(fs::read(root.registry()))?.unwrap_or_default();
        Ok(Self { folder: root.folder.clone(), ..Self::parse(&String::from_utf8_lossy(&bytes))? })
    }

    /// Reads the registry for a command that is not an audit.
    pub fn read_and_warn(root: &Root) -> Result<Self> {
        let registry = Self::read(root)?;
        if let Some(damage) = registry.damage.first() {
            tracing::warn!("{damage}; see `host audit --all`");
        }
        Ok(registry)
    }

    /// Adds an entry, naming as parents the entries that no other names yet.
    pub fn append(root: &Root, mut entry: Entry) -> Result<Run> {
        let _lock = root.store.lock("registry", "writing the registry")?;
        let path = root.registry();
        let mut bytes = files::if_present(fs::read(&path))?.unwrap_or_default();
        let registry = Self::parse(&String::from_utf8_lossy(&bytes))?;
        entry.parents = registry.heads().map(|run| run.id).collect();
        let run = Run::new(entry)?;
        files::write_whole(&root.store.entries().join(run.id.to_string()), run.line().as_bytes())?;

        if bytes.trim_ascii().is_empty() {
            bytes = format!("{TITLE}\n{FIRST_FORMAT}\n\n{RUNS_TABLE}\n").into_bytes();
        }
        if run.entry.lineage().next().is_some() {
            raise_format(&mut bytes);
        }
        add_merge_rule(&root.folder)?;
        if !bytes.ends_with(b"\n") {
            bytes.push(b'\n');
        }
        writeln!(bytes, "{}", run.line())?;
        // A linked registry is replaced where it really is.
        files::write_whole(&path.canonicalize().unwrap_or(path), &bytes)?;
        Ok(run)
    }

    /// The run whose id starts with `name`, or the newest for `latest`.
    pub fn find(&self, name: &str) -> Result<&Run> {
        let folder = self.folder.display();
        if name.is_empty() {
            return Err(bad_input!(
                "the run's name is empty; give the start of its id, or `latest`"
            ));
        } else if name == "latest" {
            let latest = self.heads().max_by_key(|run| run.entry.time);
            return latest
                .ok_or_else(|| bad_input!("no run is recorded in {folder}; check --root"));
        }
        let prefix = name.to_lowercase();
        // An audit of all runs comes here with the whole id of each one's ancestors.
        let whole = prefix.parse::<Digest>().ok();
        let is_meant =
            |id: Digest| whole.map_or_else(|| id.to_string().starts_with(&prefix), |it| it == id);
        let matching = |id: fn(&Run) -> Digest| {
            self.runs.iter().filter(|run| is_meant(id(run))).collect::<Vec<_>>()
        };
        let mut found = matching(|run| run.id);
        if found.is_empty() {
            // Two branches may have imported one run.
            found = matching(Run::first_id);
            found.dedup_by_key(|run| run.first_id());
        }
        match found[..] {
            [run] => Ok(run),
            [] => Err(bad_input!("no run's id starts with `{name}` in {folder}; see `host runs`")),
            _ => Err(bad_input!("several ids start with `{name}`; give more digits")),
        }
    }

    /// [`find`](Self::find), where a prediction stands for the run whose networks it used.
    pub fn find_trained(&self, name: &str) -> Result<&Run> {
        let found = self.find(name)?;
        let Some(run) = found.entry.predicts else { return Ok(found) };
        self.find(&run.to_string()).map_err(|_| {
            let (prediction, run) = (found.id.short(), run.short());
            bad_input!(
                "{prediction} is a prediction of run {run}, which is not here; import its bundle"
            )
        })
    }

    /// The entries that no other names as a parent.
    pub fn heads(&self) -> impl Iterator<Item = &Run> {
        let parents = self.runs.iter().flat_map(|run| &run.entry.parents);
        let named: BTreeSet<_> = parents.collect();
        self.runs.iter().filter(move |run| !named.contains(&run.id))
    }

    fn parse(text: &str) -> Result<Self> {
        let mut entries = Vec::new();
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let line = line.trim();
            let format = line.strip_prefix("format = ").map(str::parse::<u32>);
            match format {
                Some(Ok(1..=FORMAT)) => {}
                Some(Ok(format)) if format > FORMAT => {
                    return Err(bad_input!(
                        "{REGISTRY_FILE} has format {format}, and this host reads up to {FORMAT}; \
                         install a newer host"
                    ));
                }
                _ if line.is_empty() || line.starts_with('#') || line == RUNS_TABLE => {}
                _ => entries.push((number, line)),
            }
        }

        let read = |&(number, line): &(u32, &str)| {
            Run::from_line(line).map_err(|why| format!("{REGISTRY_FILE} line {number}: {why}"))
        };
        let (mut registry, mut ids) = (Self::default(), BTreeSet::new());
        for line in entries.par_iter().map(read).collect::<Vec<_>>() {
            match line {
                Ok(run) if ids.insert(run.id) => registry.runs.push(run),
                // A merge can bring one entry in by two routes.
                Ok(_) => {}
                Err(damage) => registry.damage.push(damage),
            }
        }
        for Run { id, entry, .. } in &registry.runs {
            for parent in entry.parents.iter().filter(|parent| !ids.contains(parent)) {
                let id = id.short();
                registry.damage.push(format!(
                    "entry {id} names the parent {parent}, which was removed or edited"
                ));
            }
        }
        Ok(registry)
    }
}

/// So that an earlier host asks for a newer one, and does not take the new fields for damage.
fn raise_format(registry: &mut Vec<u8>) {
    let mut start = 0;
    for line in registry.split_inclusive(|&byte| byte == b'\n') {
        if line.trim_ascii_end() == FIRST_FORMAT.as_bytes() {
            registry.splice(
                start..start + FIRST_FORMAT.len(),
                format!("format = {FORMAT}").into_bytes(),
            );
            return;
        }
        start += line.len();
    }
}

fn add_merge_rule(folder: &Path) -> Result<()> {
    let path = folder.join(".gitattributes");
    let rules = files::if_present(fs::read(&path))?.unwrap_or_default();
    if !String::from_utf8_lossy(&rules).contains(MERGE_RULE) {
        let gap = if rules.is_empty() || rules.ends_with(b"\n") { "" } else { "\n" };
        let mut file = fs::OpenOptions::new().create(true).append(true).open(path)?;
        writeln!(file, "{gap}{MERGE_RULE}")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests;

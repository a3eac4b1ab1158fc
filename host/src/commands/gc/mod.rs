//! `host gc`

mod events;
mod needed;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use serde::de::IgnoredAny;
use serde_json::json;
use walkdir::WalkDir;

use self::needed::Needed;
use crate::files;
use crate::record::Finished;
use crate::root::Root;
use crate::run::slurm;
use crate::store::Store;
use crate::terminal::{Answer, size};

pub fn gc(root: &Root, unfinished: bool, dry_run: bool) -> Result<Answer> {
    let store = &root.store;
    let answer = |text: String, files: usize, bytes: u64| {
        Answer::new(text, json!({ "files": files, "bytes": bytes }))
    };
    if !store.exists() {
        let folder = root.folder.display();
        return Ok(answer(format!("{folder} has no store, so nothing was removed.\n"), 0, 0));
    }
    let alone = store.alone()?;
    if alone.is_none() || !slurm::going(store, None)?.is_empty() {
        let text = "A run is at work in this store, so nothing was removed.\n";
        return Ok(answer(text.to_owned(), 0, 0));
    }
    let garbage = garbage(store, Needed::by_runs(root)?, unfinished)?;
    let mut bytes = 0;
    for file in &garbage {
        bytes += fs::symlink_metadata(file)?.len();
        if !dry_run {
            fs::remove_file(file)?;
        }
    }
    if unfinished && !dry_run {
        remove_empty_folders(&store.tensorboard());
        remove_empty_folders(&store.workplaces());
    }
    let verb = if dry_run { "Would remove" } else { "Removed" };
    let text = format!("{verb} {} files, {}.\n", garbage.len(), size(bytes));
    Ok(answer(text, garbage.len(), bytes))
}

/// Events come first, since only a task's note or workplace shows whose they are.
fn garbage(store: &Store, mut needed: Needed, unfinished: bool) -> Result<Vec<PathBuf>> {
    let (mut abandoned, mut notes) = (BTreeSet::new(), Vec::new());
    for note in files_in(&store.finished_tasks()) {
        // The note of generated data is no task's.
        let Ok(task) = files::read_json::<Finished<IgnoredAny>>(&note) else { continue };
        if !unfinished || task.files.values().all(|file| needed.objects.contains(file)) {
            needed.objects.extend(task.files.into_values());
            needed.tasks.insert(task.key);
        } else {
            abandoned.insert(task.key);
            notes.push(note);
        }
    }

    let mut garbage = Vec::new();
    if unfinished {
        let workplaces = fs::read_dir(store.workplaces()).into_iter().flatten().flatten();
        abandoned.extend(workplaces.filter_map(|it| needed::digest_in_name(&it.path())));
        garbage.extend(events::of(abandoned.difference(&needed.tasks), store));
        garbage.extend(notes.into_iter().chain(files_in(&store.workplaces())));
    }
    // The reply of a job that ended while no host was there stands for a finished task.
    let replied = if unfinished { Vec::new() } else { slurm::open_mailboxes(store)? };
    let is_awaited = |file: &Path| replied.iter().any(|mailbox| file.starts_with(mailbox));
    garbage.extend(files_in(&store.jobs()).filter(|file| !is_awaited(file)));
    garbage.extend(files_in(&store.cache()));
    garbage.extend(files_in(&store.objects()).filter(|file| !needed.has(file, store)));
    Ok(garbage)
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(folder).min_depth(1).into_iter().flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).map(walkdir::DirEntry::into_path)
}

fn remove_empty_folders(within: &Path) {
    let entries = WalkDir::new(within).min_depth(1).contents_first(true).into_iter().flatten();
    for folder in entries.filter(|entry| entry.file_type().is_dir()) {
        // One that holds something refuses.
        fs::remove_dir(folder.path()).ok();
    }
}

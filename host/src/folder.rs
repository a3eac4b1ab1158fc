//! A data folder and the digests of its files.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use host_abi::{Digest, Manifest};
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::error::bad_input;
use crate::hashes::Hashes;
use crate::root::Root;
use crate::store::Store;
use crate::terminal::Meter;

/// What desktops leave in folders, besides names that start with a dot.
const LITTER: [&str; 3] = ["__MACOSX", "desktop.ini", "Thumbs.db"];

/// A folder whose manifest is in the store.
#[derive(Debug, Clone)]
pub struct Folder {
    pub path: PathBuf,
    pub manifest: Digest,
}

impl Folder {
    /// The full path of a folder that the user named with `option`.
    pub fn locate(path: &Path, option: &str) -> Result<PathBuf> {
        match path.canonicalize() {
            Ok(full) if full.is_dir() => Ok(full),
            _ => Err(bad_input!(
                "there is no folder {}; give {option} the unpacked data",
                path.display()
            )),
        }
    }

    pub fn hash(path: PathBuf, store: &Store, hashes: &Hashes) -> Result<Self> {
        let manifest = manifest_of(&path, hashes)?;
        hashes.save()?;
        let manifest = store.put_json(&manifest)?;
        Ok(Self { path, manifest })
    }
}

pub fn manifest_of(folder: &Path, hashes: &Hashes) -> Result<Manifest> {
    let names = file_names(folder)?;
    let digests = on_all_cores(&names, |name| hashes.digest(&folder.join(name)));
    let digests: Result<Vec<_>> = digests.into_iter().collect();
    let digests = digests.map_err(|error| bad_input!("{error:#}"))?;
    Ok(names.into_iter().zip(digests).collect())
}

/// Hashes many files, showing progress.
pub fn on_all_cores<T: Sync, R: Send>(files: &[T], hash: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let meter = Mutex::new((Meter::new("hashing", "files"), 0));
    let counted = |file| {
        let result = hash(file);
        if let Ok((meter, done)) = meter.lock().as_deref_mut() {
            *done += 1;
            meter.count(*done, files.len() as u64);
        }
        result
    };
    files.par_iter().map(counted).collect()
}

fn file_names(folder: &Path) -> Result<Vec<String>> {
    let is_data = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let litter = name.starts_with('.') || LITTER.contains(&name.as_ref());
        entry.depth() == 0 || !(litter || Root::owns(&name))
    };
    let mut names = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_data) {
        let entry = entry.map_err(|error| bad_input!("cannot read the data: {error}"))?;
        if entry.file_type().is_file() {
            let path = entry.path().display();
            let name = entry.relative_path().to_str();
            let name = name.ok_or_else(|| bad_input!("the name {path} is not UTF-8; rename it"))?;
            names.push(name.to_owned());
        }
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_follows_links_and_leaves_out_litter() {
        let home = tempfile::tempdir().unwrap();
        let (data, photos) = (home.path().join(".data"), home.path().join("photos"));
        for file in ["train.csv", ".DS_Store", "Thumbs.db", "host-store/x"] {
            crate::files::write_whole(&data.join(file), b"text").unwrap();
        }
        crate::files::write_whole(&photos.join("ছবি 1.JPG"), b"pixels").unwrap();
        std::os::unix::fs::symlink(photos, data.join("images")).unwrap();

        let manifest = manifest_of(&data, &Hashes::load(home.path().join("cache"))).unwrap();
        let expected = [("images/ছবি 1.JPG", "pixels"), ("train.csv", "text")];
        let expected = expected.map(|(name, content)| (name.to_owned(), Digest::of(content)));
        assert_eq!(manifest, Manifest::from(expected));
    }
}

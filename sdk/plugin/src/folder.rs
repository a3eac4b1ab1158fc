//! A data folder as the host hashed it.

use std::path::{Path, PathBuf};

use host_abi::{Digest, Manifest};
use host_tables::{LabelSheet, Labels, Sheet};

use crate::{Failure, Result};

const IMAGE_EXTENSIONS: [&str; 7] = ["bmp", "jpeg", "jpg", "png", "tif", "tiff", "webp"];

/// The competition's folder, or an input's. Whatever is read through it is what the run records.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    manifest: Manifest,
    /// Whether the competition's metric reads them, which the default submission follows.
    pub(crate) wants_probabilities: bool,
}

impl Folder {
    pub(crate) fn open(path: &Path, manifest: &Path) -> Result<Self> {
        let manifest = serde_json::from_slice(&fs_err::read(manifest)?)?;
        Ok(Self { manifest, ..Self::empty(path) })
    }

    /// One without files.
    pub(crate) fn empty(path: &Path) -> Self {
        Self { path: path.to_owned(), manifest: Manifest::new(), wants_probabilities: false }
    }

    #[cfg(test)]
    pub(crate) fn listing(files: &[&str]) -> Self {
        let manifest = files.iter().map(|&file| (file.to_owned(), Digest::of(file))).collect();
        Self { manifest, ..Self::empty("".as_ref()) }
    }

    /// Whether it holds this file, or this sheet [in another format](Sheet::saved_as).
    pub fn has(&self, file: &str) -> bool {
        // Two namesakes are there, and reading says what is wrong with that.
        Sheet::saved_as(&self.path, file).map_or(true, |name| self.manifest.contains_key(&name))
    }

    /// The paths of all files within it, sorted, with `/` between their parts.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.manifest.keys().map(String::as_str)
    }

    /// The [`Folder::files`] that have the extension of an image.
    pub fn images(&self) -> impl Iterator<Item = &str> {
        self.files().filter(|file| is_image(file))
    }

    /// The [`Folder::images`] in and below an inner folder, by their paths from there.
    pub fn images_in(&self, inner: &str) -> Vec<String> {
        self.images().filter_map(|file| path_from(inner, file)).map(str::to_owned).collect()
    }

    /// Reads a CSV or Excel file that has these columns.
    pub fn sheet(&self, file: &str, columns: &[&str]) -> Result<Sheet> {
        Ok(Sheet::read(&self.verified_sheet(file)?, columns)?)
    }

    /// Reads a sheet of ids and labels.
    pub fn labels(&self, sheet: &LabelSheet) -> Result<Labels> {
        Ok(sheet.read_file(&self.verified_sheet(&sheet.file)?)?)
    }

    /// The error for a folder that has no `what`.
    pub fn lacks(&self, what: &str) -> Failure {
        let folder = self.path.display();
        Failure::input(format!(
            "{folder} has no {what}; give the folder as its publisher ships it, unpacked"
        ))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn digest(&self, file: &str) -> Result<Digest> {
        self.manifest.get(file).copied().ok_or_else(|| self.lacks_file(file))
    }

    /// Names the folder that was probably meant: the one above, or the only one below with the file.
    pub(crate) fn lacks_file(&self, file: &str) -> Failure {
        let below = self.files().filter_map(|it| it.strip_suffix(file)?.strip_suffix('/'));
        let meant = match below.take(2).collect::<Vec<_>>()[..] {
            [only] => Some(self.path.join(only)),
            _ => self.path.parent().filter(|it| it.join(file).is_file()).map(Path::to_owned),
        };
        let Some(meant) = meant else { return self.lacks(file) };
        let (folder, meant) = (self.path.display(), meant.display());
        Failure::input(format!("{folder} has no {file}, but {meant} has; give that folder"))
    }

    pub(crate) fn verified_sheet(&self, file: &str) -> Result<PathBuf> {
        self.verified(&Sheet::saved_as(&self.path, file)?)
    }

    /// The path of a file that still has its digest.
    pub(crate) fn verified(&self, file: &str) -> Result<PathBuf> {
        let (digest, path) = (self.digest(file)?, self.path.join(file));
        match Digest::of_file(&path) {
            Ok(found) if found == digest => Ok(path),
            _ => Err(changed(&path)),
        }
    }
}

/// A file's path from an inner folder that it is in or below. The folder may be written in any
/// case, and as `./train` or `train/`.
pub fn path_from<'a>(inner: &str, file: &'a str) -> Option<&'a str> {
    without_dot(inner).iter().try_fold(file, |rest, part| {
        let (first, rest) = rest.split_once('/')?;
        (first.to_lowercase() == part.to_str()?.to_lowercase()).then_some(rest)
    })
}

/// The path without a `.` at its start.
pub fn without_dot(path: &str) -> &Path {
    let path = Path::new(path);
    path.strip_prefix(".").unwrap_or(path)
}

/// Whether a name has the extension of an image.
pub fn is_image(name: &str) -> bool {
    let is_known = |end: &str| IMAGE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(end));
    name.rsplit_once('.').is_some_and(|(_, end)| is_known(end))
}

pub fn changed(path: &Path) -> Failure {
    Failure::input(format!("{} changed or vanished during the run; run again", path.display()))
}

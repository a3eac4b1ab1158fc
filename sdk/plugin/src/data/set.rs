//! The checked rows of a split or an input: an artifact that later tasks read instead of the sheets.

use std::path::Path;

use host_abi::{Digest, is_inside};
use host_tables::Target;
use host_vision::{Image, Size, decode};
use serde::{Deserialize, Serialize};

use crate::folder::changed;
use crate::{Failure, Result};

/// The most pixels, in 16-bit colour and not compressed, take less.
const MOST_IMAGE_BYTES: u64 = 1_000_000_000;

/// It holds the digest of each of its own images, so no task's key depends on other files.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Set {
    /// `train`, `test` or an input's name.
    pub name: String,
    /// The name of its folder among the run's.
    pub folder: String,
    pub targets: Vec<Target>,
    pub ids: Vec<String>,
    /// As `labels[target][row]`.
    pub labels: Vec<Vec<u32>>,
    pub images: Vec<Stored>,
    /// The files of packed images, with their digests.
    pub packs: Vec<(String, Digest)>,
}

/// Where an image is. A file's digest is that of its bytes, and a packed image's that of its pixels.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stored {
    File { name: String, digest: Digest },
    Packed { pack: usize, offset: u64, size: Size, digest: Digest },
}

impl Stored {
    pub fn digest(&self) -> Digest {
        let (Self::File { digest, .. } | Self::Packed { digest, .. }) = self;
        *digest
    }
}

impl Set {
    pub fn rows(&self) -> usize {
        self.ids.len()
    }

    /// A set may come from a stranger's bundle, with nothing having made it again from the data.
    pub fn check_paths(&self) -> Result<()> {
        let images = self.images.iter().filter_map(|image| match image {
            Stored::File { name, .. } => Some(name),
            Stored::Packed { .. } => None,
        });
        match images.chain(self.packs.iter().map(|(name, _)| name)).find(|name| !is_inside(name)) {
            Some(name) => Err(Failure::input(format!("{name} lies outside the data's folder"))),
            None => Ok(()),
        }
    }

    pub fn labels_of(&self, row: usize) -> Vec<u32> {
        self.labels.iter().map(|labels| labels[row]).collect()
    }

    /// The labels of some rows, as `truth[target][row]`.
    pub fn truth(&self, rows: &[usize]) -> Vec<Vec<u32>> {
        let select = |labels: &Vec<u32>| rows.iter().map(|&row| labels[row]).collect();
        self.labels.iter().map(select).collect()
    }
}

pub fn decode_file(path: &Path, digest: Digest, channels: usize) -> Result<Image> {
    if path.metadata().is_ok_and(|file| file.len() > MOST_IMAGE_BYTES) {
        let file = path.display();
        return Err(Failure::input(format!("{file} is past the limit of 1 GB; is it an image?")));
    }
    let bytes = fs_err::read(path).ok().filter(|bytes| Digest::of(bytes) == digest);
    decode(&bytes.ok_or_else(|| changed(path))?, channels)
        .map_err(|error| Failure::input(format!("{}: {error}", path.display())))
}

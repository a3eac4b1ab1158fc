//! Files of many images, unpacked once into plain pixels that any task can read at any place.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use fs_err::os::unix::fs::FileExt;
use host_abi::{Cache, Digest};
use host_vision::{Image, Size};

use crate::{Data, Failure, Result};

/// An image's id, its offset in the unpacked file, and its size.
type Place = (String, u64, Size);

pub struct Pack(fs_err::File);

impl Pack {
    pub fn unpack<D: Data>(
        data: &D,
        file: &Path,
        digest: Digest,
        cache: &Cache,
    ) -> Result<(Self, Vec<Place>)> {
        let unpacked = place(cache, digest)?;
        let draft = tempfile::NamedTempFile::new_in(unpacked.with_file_name(""))?;
        let mut writer = BufWriter::with_capacity(1 << 20, draft);
        let (mut places, mut offset, mut written) = (Vec::new(), 0, Ok(()));
        data.unpack(file, &mut |id, image| {
            if image.channels() != D::CHANNELS {
                let channels = image.channels();
                written = Err(Failure::task(format!(
                    "its `unpack` gives `{id}` {channels} channels; set `Data::CHANNELS` to that"
                )));
            } else if written.is_ok() {
                written = writer.write_all(image.pixels()).map_err(Failure::from);
            }
            places.push((id.to_owned(), offset, image.size()));
            offset += image.pixels().len() as u64;
        })?;
        written?;
        let draft = writer.into_inner().map_err(Failure::task)?;
        let file = draft.persist(&unpacked).map_err(Failure::task)?;
        Ok((Self(fs_err::File::from_parts(file, unpacked)), places))
    }

    /// Unpacks the file again if the cache has been emptied.
    pub fn open<D: Data>(data: &D, file: &Path, digest: Digest, cache: &Cache) -> Result<Self> {
        let unpacked = place(cache, digest)?;
        let lock = fs_err::File::create(unpacked.with_extension("lock"))?.into_file();
        lock.lock()?;
        match fs_err::File::open(unpacked) {
            Ok(file) => Ok(Self(file)),
            Err(_) => Ok(Self::unpack(data, file, digest, cache)?.0),
        }
    }

    pub fn read(&self, offset: u64, size: Size, channels: usize) -> Result<Image> {
        let mut pixels = vec![0; size.area() * channels];
        self.0.read_exact_at(&mut pixels, offset)?;
        Ok(Image::new(size, channels, pixels))
    }

    pub fn read_checked(
        &self,
        offset: u64,
        size: Size,
        channels: usize,
        digest: Digest,
    ) -> Result<Image> {
        let image = self.read(offset, size, channels).ok();
        image.filter(|image| Digest::of(image.pixels()) == digest).ok_or_else(|| {
            fs_err::remove_file(self.0.path()).ok();
            let file = self.0.path().display();
            Failure::task(format!(
                "the cache file {file} was damaged and is now removed; run again"
            ))
        })
    }
}

fn place(cache: &Cache, digest: Digest) -> Result<PathBuf> {
    let folder = cache.folder.join("unpacked");
    fs_err::create_dir_all(&folder)?;
    Ok(folder.join(digest.to_string()))
}

//! Files of many images, unpacked once into plain pixels that any task can read at any place.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use fs_err::os::unix::fs::FileExt;
use host_abi::{Cache, Digest};
use host_vision::{Image, Size};

use crate::{Data, Failure, Result};

pub struct Pack(fs_err::File);

impl Pack {
    /// Unpacks the file again if the cache has been emptied.
    pub fn open<D: Data>(data: &D, file: &Path, digest: Digest, cache: &Cache) -> Result<Self> {
        let place = place(cache, digest)?;
        let lock = fs_err::File::create(place.with_extension("lock"))?.into_file();
        lock.lock()?;
        if !place.exists() {
            unpack(data, file, digest, cache, |_, _, _| {})?;
        }
        Ok(Self(fs_err::File::open(place)?))
    }

    pub fn read(&self, offset: u64, size: Size, channels: usize, digest: Digest) -> Result<Image> {
        let mut pixels = vec![0; size.area() * channels];
        if self.0.read_exact_at(&mut pixels, offset).is_err() || Digest::of(&pixels) != digest {
            fs_err::remove_file(self.0.path()).ok();
            let place = self.0.path().display();
            return Err(Failure::task(format!(
                "the cache file {place} was damaged and is now removed; run again"
            )));
        }
        Ok(Image::new(size, channels, pixels))
    }
}

/// Shows each image, with its id and its offset in the unpacked file.
pub fn unpack<D: Data>(
    data: &D,
    file: &Path,
    digest: Digest,
    cache: &Cache,
    mut each: impl FnMut(&str, &Image, u64),
) -> Result<()> {
    let place = place(cache, digest)?;
    let draft = tempfile::NamedTempFile::new_in(place.with_file_name(""))?;
    let mut writer = BufWriter::with_capacity(1 << 20, draft);
    let (mut offset, mut written) = (0, Ok(()));
    data.unpack(file, &mut |id, image| {
        assert_eq!(image.channels(), D::CHANNELS, "the channels of {id}");
        if written.is_ok() {
            written = writer.write_all(image.pixels());
        }
        each(id, &image, offset);
        offset += image.pixels().len() as u64;
    })?;
    written?;
    let draft = writer.into_inner().map_err(Failure::task)?;
    draft.persist(place).map_err(Failure::task)?;
    Ok(())
}

fn place(cache: &Cache, digest: Digest) -> Result<PathBuf> {
    let folder = cache.folder.join("unpacked");
    fs_err::create_dir_all(&folder)?;
    Ok(folder.join(digest.to_string()))
}

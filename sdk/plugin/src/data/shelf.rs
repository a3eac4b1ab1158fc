//! Shrunken images on disk, shared by all tasks that prepare them alike.
//!
//! Nothing here can fail a task: what is absent, damaged or too much is simply made again.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use host_abi::{Cache, Digest};
use host_vision::{Image, Size};

/// Bytes that several threads draw on.
pub struct Budget(AtomicU64);

impl Budget {
    pub fn new(bytes: u64) -> Self {
        Self(AtomicU64::new(bytes))
    }

    pub fn spend(&self, bytes: usize) -> bool {
        let rest = |left: u64| left.checked_sub(bytes as u64);
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, rest).is_ok()
    }
}

/// A file holds the height, the width, the pixels, and the digest of all that and of its name.
pub struct Shelf {
    folder: PathBuf,
    room: Budget,
}

impl Shelf {
    /// Clears the least recently used other shelves until `wanted` bytes fit on this one.
    pub fn open(cache: &Cache, preparation: Digest, wanted: u64) -> Self {
        let home = cache.folder.join("prepared");
        let folder = home.join(preparation.to_string());
        fs::create_dir_all(&folder).ok();
        File::open(&folder).and_then(|it| it.set_modified(SystemTime::now())).ok();

        let measure =
            |path: PathBuf| Some((path.metadata().ok()?.modified().ok()?, bytes_in(&path), path));
        let mut others: Vec<_> =
            entries(&home).filter(|path| *path != folder).filter_map(measure).collect();
        others.sort();
        let (own, mut taken) = (bytes_in(&folder), others.iter().map(|other| other.1).sum::<u64>());
        for (_, bytes, path) in others {
            if taken + own.max(wanted) > cache.disk && fs::remove_dir_all(path).is_ok() {
                taken -= bytes;
            }
        }
        Self { folder, room: Budget::new(cache.disk.saturating_sub(taken + own)) }
    }

    pub fn get(&self, original: Digest, channels: usize) -> Option<Image> {
        let bytes = fs::read(self.folder.join(original.to_string())).ok()?;
        let (content, found) = bytes.split_last_chunk::<64>()?;
        let (height, rest) = content.split_first_chunk()?;
        let (width, pixels) = rest.split_first_chunk()?;
        let size =
            Size::new(u32::from_le_bytes(*height) as usize, u32::from_le_bytes(*width) as usize);
        (seal(original, content).as_bytes() == found)
            .then(|| Image::new(size, channels, pixels.to_vec()))
    }

    pub fn put(&self, original: Digest, image: &Image) {
        let sides =
            [image.size().height, image.size().width].map(|side| (side as u32).to_le_bytes());
        let mut content = [sides.as_flattened(), image.pixels()].concat();
        content.extend(seal(original, &content).into_bytes());
        if self.room.spend(content.len()) {
            fs::write(self.folder.join(original.to_string()), content).ok();
        }
    }
}

fn seal(original: Digest, content: &[u8]) -> String {
    Digest::of(format!("{original}{}", Digest::of(content))).to_string()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn bytes_in(folder: &Path) -> u64 {
    entries(folder).filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of these takes 8 + 100 + 64 bytes.
    fn image(shade: u8) -> (Digest, Image) {
        (Digest::of([shade]), Image::from_fn(Size::new(5, 20), 1, |x, _, _| shade + x as u8))
    }

    fn cache(home: &Path, disk: u64) -> Cache {
        Cache { folder: home.to_owned(), plugin: Digest::of(""), memory: 0, disk }
    }

    #[test]
    fn a_shelf_gives_back_only_what_is_whole_and_keeps_to_its_budget() {
        let home = tempfile::tempdir().unwrap();
        let shelf = Shelf::open(&cache(home.path(), 400), Digest::of("a"), 0);
        let images = [1, 2, 3].map(image);
        for (digest, image) in &images {
            shelf.put(*digest, image);
        }
        let kept = images.each_ref().map(|(digest, _)| shelf.get(*digest, 1));
        assert_eq!(kept, [Some(images[0].1.clone()), Some(images[1].1.clone()), None]);

        let [first, second, _] = images.each_ref().map(|it| shelf.folder.join(it.0.to_string()));
        fs::copy(&first, second).unwrap();
        File::options().write(true).open(first).unwrap().set_len(171).unwrap();
        assert!(images.iter().all(|(digest, _)| shelf.get(*digest, 1).is_none()));
    }

    #[test]
    fn another_shelf_is_cleared_only_to_make_room() {
        let home = tempfile::tempdir().unwrap();
        let (cache, (digest, image)) = (cache(home.path(), 400), image(1));
        let first = Shelf::open(&cache, Digest::of("a"), 0);
        first.put(digest, &image);
        Shelf::open(&cache, Digest::of("b"), 228);
        assert!(first.get(digest, 1).is_some());
        Shelf::open(&cache, Digest::of("b"), 229);
        assert!(first.get(digest, 1).is_none());
    }
}

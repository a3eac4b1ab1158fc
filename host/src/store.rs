//! Files kept under their own digests, and the local state around them.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use fs_err as fs;
use host_abi::Digest;
use host_abi::names::Network;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files::{self, Lock};
use crate::hashes::Hashes;

pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Readies the store for writing. It returns a lock that keeps `host gc` out, and the cache of
    /// file digests.
    pub fn open(&self) -> Result<(Lock, Hashes)> {
        let at_work =
            Lock::share(&self.lock_file("store"), "removing unused files").map_err(|why| {
                let (folder, cause) = (self.folder.display(), files::cause(&why));
                anyhow!(
                    "cannot write to {folder} ({cause}); give --root a folder that you can write to"
                )
            })?;
        let ignore = self.folder.join(".gitignore");
        if !ignore.exists() {
            files::write_whole(&ignore, b"*\n")?;
        }
        Ok((at_work, Hashes::load(self.cache().join("hashes.json"))))
    }

    pub fn exists(&self) -> bool {
        self.folder.is_dir()
    }

    /// Has the store to itself, unless someone has opened it.
    pub fn alone(&self) -> Result<Option<Lock>> {
        Lock::attempt(&self.lock_file("store"))
    }

    pub fn objects(&self) -> PathBuf {
        self.folder.join("objects")
    }

    /// Where the file with this digest is kept.
    pub fn object(&self, digest: Digest) -> PathBuf {
        let name = digest.to_string();
        self.objects().join(&name[..2]).join(name)
    }

    /// Whether the file is there and unharmed.
    pub fn holds(&self, digest: Digest, hashes: &Hashes) -> bool {
        let found = hashes.digest(&self.object(digest));
        found.is_ok_and(|found| found == digest)
    }

    pub fn put(&self, content: &[u8]) -> Result<Digest> {
        let digest = Digest::of(content);
        let path = self.object(digest);
        if !fs::read(&path).is_ok_and(|kept| kept == content) {
            files::write_whole(&path, content)?;
        }
        Ok(digest)
    }

    /// Copies in what should have this digest, and says whether it had. If not, nothing is kept.
    pub fn put_from(&self, content: &mut dyn Read, digest: Digest) -> Result<bool> {
        let mut is_other = false;
        let written = files::write_whole_with(&self.object(digest), |file| {
            is_other = Digest::of_copy(content, file)? != digest;
            ensure!(!is_other);
            Ok(())
        });
        if is_other { Ok(false) } else { written.map(|()| true) }
    }

    pub fn put_json(&self, value: &impl Serialize) -> Result<Digest> {
        self.put(&encode(value)?)
    }

    /// The digest that [`put_json`](Self::put_json) would give.
    pub fn digest_of_json(value: &impl Serialize) -> Option<Digest> {
        encode(value).ok().map(Digest::of)
    }

    /// Moves in a file from the same file system.
    pub fn take(&self, file: &Path, digest: Digest) -> Result<()> {
        let path = self.object(digest);
        files::make_parent(&path)?;
        fs::File::open(file)?.sync_all()?;
        Ok(fs::rename(file, path)?)
    }

    /// The path of a file that still has its digest.
    pub fn verified(&self, digest: Digest) -> Result<PathBuf> {
        let path = self.object(digest);
        let found = Digest::of_copy(&mut fs::File::open(&path)?, &mut io::sink())?;
        check_digest(&path, found, digest)?;
        Ok(path)
    }

    /// Reads a file, which must still have its digest.
    pub fn get(&self, digest: Digest) -> Result<Vec<u8>> {
        let path = self.object(digest);
        let content = fs::read(&path)?;
        check_digest(&path, Digest::of(&content), digest)?;
        Ok(content)
    }

    pub fn get_json<T: DeserializeOwned>(&self, digest: Digest) -> Result<T> {
        serde_json::from_slice(&self.get(digest)?)
            .with_context(|| format!("cannot read {}", self.object(digest).display()))
    }

    /// A copy of each entry's line, whatever registry it is in now.
    pub fn entries(&self) -> PathBuf {
        self.folder.join("entries")
    }

    pub fn finished_tasks(&self) -> PathBuf {
        self.folder.join("tasks")
    }

    /// The record of the finished task with this key.
    pub fn finished_task(&self, key: Digest) -> PathBuf {
        self.finished_tasks().join(format!("{key}.json"))
    }

    /// Where tasks work, each in the folder of its key.
    pub fn workplaces(&self) -> PathBuf {
        self.folder.join("work")
    }

    /// Where Slurm jobs find their orders, and leave their logs and replies.
    pub fn jobs(&self) -> PathBuf {
        self.folder.join("jobs")
    }

    /// Where a run's files for people are copied, under their own names.
    pub fn handover(&self, run: Digest) -> PathBuf {
        self.folder.join("runs").join(run.short())
    }

    /// What `tensorboard --logdir` takes.
    pub fn tensorboard(&self) -> PathBuf {
        self.folder.join("tensorboard")
    }

    /// The folder of a training's events, whose path is its name in TensorBoard.
    pub fn events(&self, solution: &str, task: &str, key: Digest) -> PathBuf {
        let network = Network::of_training(task).map_or(task.to_owned(), |it| it.to_string());
        let name = format!("{solution}/{network}-{}", key.short());
        self.tensorboard().join(if files::is_inside(&name) { name } else { key.short() })
    }

    /// The generated data with this key.
    pub fn demo(&self, key: Digest) -> PathBuf {
        self.folder.join("demo").join(key.short())
    }

    /// Holds only what can be made again.
    pub fn cache(&self) -> PathBuf {
        self.folder.join("cache")
    }

    pub fn lock(&self, name: &str, activity: &str) -> Result<Lock> {
        Lock::take(&self.lock_file(name), activity)
    }

    fn lock_file(&self, name: &str) -> PathBuf {
        self.folder.join("locks").join(name)
    }

    /// Notes where the data with this manifest, or the weights with this digest, were seen: a local hint, outside all hashes.
    pub fn note_location(&self, manifest: Digest, folder: &Path) -> Result<()> {
        let hint = folder.strip_prefix(&self.folder).unwrap_or(folder);
        files::write_whole(&self.hint(manifest), hint.as_os_str().as_bytes())
    }

    pub fn location(&self, manifest: Digest) -> Option<PathBuf> {
        let hint = fs::read(self.hint(manifest)).ok()?;
        Some(self.folder.join(OsString::from_vec(hint)))
    }

    fn hint(&self, manifest: Digest) -> PathBuf {
        self.folder.join("locations").join(manifest.to_string())
    }
}

fn encode(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec_pretty(value)
}

fn check_digest(path: &Path, found: Digest, recorded: Digest) -> Result<()> {
    ensure!(found == recorded, "{} was changed", path.display());
    Ok(())
}

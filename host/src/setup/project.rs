//! A user's plugin: a crate in a folder of its own.
//!
//! It is compiled as a member of the carried workspace, as ours are. So it gets this host's SDK and
//! locked versions, and its runs record a source that is whole.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;
use host_abi::Digest;
use toml::{Table, Value};
use walkdir::WalkDir;

use super::cache;
use super::library::{Library, Provenance, file_name};
use super::libtorch::Libtorch;
use super::workshop::{LOCK_FILE, Workshop};
use crate::error::bad_input;
use crate::files;
use crate::sources::{MANIFEST, Sources};

/// All else of a crate that is compiled and recorded. Data and runs may lie beside it.
const PARTS: [&str; 3] = ["build.rs", "src", "tests"];
/// The tables of a manifest that the workspace replaces, or whose files are no such part.
const LEFT_OUT: [&str; 4] = ["bench", "example", "profile", "workspace"];
const DEPENDENCIES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];
/// Every run stores the source.
const MOST_BYTES: u64 = 32 << 20;

pub struct Project {
    pub name: String,
    pub folder: PathBuf,
    /// The SDK, and the crate as its only plugin.
    sources: Sources,
    bytes: u64,
}

impl Project {
    pub fn open(folder: &Path) -> Result<Self> {
        let file = folder.join(MANIFEST);
        if !file.is_file() {
            let folder = folder.display();
            return Err(bad_input!("{folder} has no {MANIFEST}; `host plugin new` makes a plugin"));
        }
        let open = || {
            let name = library_name(&read_manifest(&file)?)?;
            let (folder, sources) = (fs::canonicalize(folder)?, Sources::sdk()?);
            let mut project = Self { name, folder, sources, bytes: 0 };
            project.add_crate(Path::new(""))?;
            anyhow::Ok(project)
        };
        open().map_err(|why| bad_input!("{}: {why:#}", file.display()))
    }

    /// Its library, compiled again only if the crate or the SDK has changed.
    pub fn build(mut self, libtorch: &Libtorch) -> Result<Library> {
        let place = Digest::of(self.folder.as_os_str().as_bytes()).short();
        let path = cache()?.join(format!("plugins/folder-{place}")).join(file_name(&self.name));
        let (stamp, digest) =
            (path.with_extension("stamp"), Digest::of(self.sources.to_archive()?));
        let is_fresh = files::read_json::<Digest>(&stamp).is_ok_and(|built| built == digest);
        if let Some(library) = Library::at(path.clone()).filter(|_| is_fresh) {
            return Ok(library);
        }

        let workshop = Workshop::open(&self.sources, libtorch)?;
        let bytes =
            workshop.compile(&self.name)?.ok_or_else(|| self.refusal("does not compile"))?;
        // An auditor must get the same versions of the crates that it adds to the SDK's.
        self.sources.0.insert(LOCK_FILE.into(), workshop.locked()?);
        let (source, toolchain) = (self.sources.to_archive()?, workshop.toolchain());
        files::if_present(fs::remove_file(&stamp))?;
        let library = Library::write(path, &bytes, Some(Provenance { source, toolchain }))?;
        files::write_whole(&stamp, &serde_json::to_vec(&digest)?)?;
        Ok(library)
    }

    pub fn test(&self, libtorch: &Libtorch) -> Result<()> {
        let passed = Workshop::open(&self.sources, libtorch)?.test(&self.name)?;
        if passed { Ok(()) } else { Err(self.refusal("fails its tests")) }
    }

    fn refusal(&self, fault: &str) -> anyhow::Error {
        let (name, folder) = (&self.name, self.folder.display());
        bad_input!("the plugin {fault}; see above, where plugins/{name} stands for {folder}")
    }

    /// Adds the crate at this path within the folder, and those that it depends on.
    fn add_crate(&mut self, inner: &Path) -> Result<()> {
        let (from, to) =
            (self.folder.join(inner), Path::new("plugins").join(&self.name).join(inner));
        if self.sources.0.contains_key(&to.join(MANIFEST)) {
            return Ok(());
        }
        let mut manifest = read_manifest(&from.join(MANIFEST))?;
        manifest.retain(|table, _| !LEFT_OUT.contains(&table));
        let paths = self.tie_to_sdk(&mut manifest);
        self.sources.0.insert(to.join(MANIFEST), toml::to_string(&manifest)?.into_bytes());
        for part in PARTS.into_iter().filter(|part| from.join(part).exists()) {
            self.add_files(&from.join(part), &to.join(part))?;
        }
        for path in paths {
            let whole = fs::canonicalize(from.join(&path))?;
            let inner = whole.strip_prefix(&self.folder).ok().filter(|_| path.is_relative());
            self.add_crate(inner.with_context(|| {
                let path = path.display();
                format!(
                    "a run could not record {path}; give a relative path within the plugin's folder"
                )
            })?)?;
        }
        Ok(())
    }

    /// Points dependencies on the SDK at this host's, and returns the paths of the others.
    fn tie_to_sdk(&self, manifest: &mut Table) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        let lists = manifest.iter_mut().filter(|(key, _)| DEPENDENCIES.contains(&key.as_str()));
        for (name, dependency) in lists.filter_map(|(_, list)| list.as_table_mut()).flatten() {
            let in_sdk =
                |part| self.sources.0.contains_key(&Path::new("sdk").join(part).join(MANIFEST));
            if name.strip_prefix("host-").is_some_and(in_sdk) {
                *dependency = Table::from_iter([("workspace".to_owned(), true.into())]).into();
            }
            paths.extend(dependency.get("path").and_then(Value::as_str).map(PathBuf::from));
        }
        paths
    }

    fn add_files(&mut self, from: &Path, to: &Path) -> Result<()> {
        let is_shown = |entry: &walkdir::DirEntry| !entry.file_name().as_bytes().starts_with(b".");
        for entry in WalkDir::new(from).follow_links(true).into_iter().filter_entry(is_shown) {
            let entry = entry?;
            if entry.file_type().is_file() {
                self.bytes += entry.metadata()?.len();
                anyhow::ensure!(
                    self.bytes <= MOST_BYTES,
                    "its source is over 32 MiB; move data out of {}",
                    from.display()
                );
                let inner = entry.path().strip_prefix(from)?.components();
                self.sources
                    .0
                    .insert(to.components().chain(inner).collect(), fs::read(entry.path())?);
            }
        }
        Ok(())
    }
}

/// Refuses what cannot be both a crate's name and a recipe's `plugin`.
pub fn check_name(name: &str) -> Result<()> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    anyhow::ensure!(
        name.starts_with(|first: char| first.is_ascii_alphabetic()) && name.chars().all(is_plain),
        "the name `{name}` must start with a letter, and have only letters, digits, `-` and `_`"
    );
    let is_ours = name.strip_prefix("host").is_some_and(|rest| rest.starts_with(['-', '_']));
    anyhow::ensure!(!is_ours, "names that start like `{name}` are the SDK's");
    Ok(())
}

fn read_manifest(file: &Path) -> Result<Table> {
    Ok(toml::from_str(&fs::read_to_string(file)?)?)
}

fn library_name(manifest: &Table) -> Result<String> {
    let at = |table: &str, key: &str| manifest.get(table)?.get(key);
    let name = at("lib", "name").or(at("package", "name")).and_then(Value::as_str);
    let name = name.context("it needs a [package] with a `name`")?;
    check_name(name)?;
    let kinds = at("lib", "crate-type").and_then(Value::as_array);
    let is_dynamic = kinds.is_some_and(|kinds| kinds.contains(&"cdylib".into()));
    anyhow::ensure!(is_dynamic, "its [lib] needs `crate-type = [\"cdylib\"]`");
    Ok(name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_source_has_the_crates_and_this_sdk_and_nothing_that_lies_beside_them() {
        let folder = tempfile::tempdir().unwrap();
        let manifest = "package.name = 'birds'\nlib.crate-type = ['cdylib']\n[workspace]\n\
                        [dependencies]\nhost-plugin.path = '/a/checkout'\nsong.path = 'song'";
        for (file, text) in [
            ("Cargo.toml", manifest),
            ("src/lib.rs", ""),
            ("src/.lib.rs.swp", ""),
            ("build.rs", ""),
            ("song/Cargo.toml", "dev-dependencies.birds.path = '..'"),
            ("song/src/lib.rs", ""),
            ("data/train.csv", ""),
            (".env", ""),
        ] {
            files::write_whole(&folder.path().join(file), text.as_bytes()).unwrap();
        }
        let archive = Project::open(folder.path()).unwrap().sources.to_archive().unwrap();
        let Sources(files) = Sources::read(&archive).unwrap();
        let own = files.keys().filter_map(|path| path.strip_prefix("plugins/birds").ok()?.to_str());
        assert_eq!(
            own.collect::<Vec<_>>(),
            ["Cargo.toml", "build.rs", "song/Cargo.toml", "song/src/lib.rs", "src/lib.rs"]
        );
        let manifest: Table =
            toml::from_slice(&files[Path::new("plugins/birds/Cargo.toml")]).unwrap();
        assert_eq!(manifest["dependencies"]["host-plugin"].to_string(), "{ workspace = true }");
        assert!(!manifest.contains_key("workspace"));
        assert!(files.contains_key(Path::new("sdk/plugin/src/lib.rs")));
        assert_eq!(Sources(files).plugins(), ["birds"]);
    }
}

//! Runs the Python scripts that give tests their expected values.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};

/// The Python that has `tests/requirements.txt` installed. `scripts/test` sets it up.
pub fn python() -> Command {
    let program = std::env::var_os("HOST_TEST_PYTHON");
    let mut command = Command::new(program.expect("run the tests through scripts/test"));
    command.env_remove("LD_LIBRARY_PATH");
    command.env("NO_ALBUMENTATIONS_UPDATE", "1");
    command
}

/// Runs a command to its end and returns its output, or fails the test with its errors.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().expect("the program starts");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{errors}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// The real samples beside the checkout. Tests that need them pass without, except in CI.
pub fn shared_data() -> Option<PathBuf> {
    let folder = workspace().join("../shared/data").canonicalize().ok();
    let optional = std::env::var_os("HOST_TEST_NEEDS_DATA").is_none();
    assert!(folder.is_some() || optional, "../shared/data is absent");
    folder
}

/// The folder that `python SCRIPT FOLDER` fills, with the script named from the workspace's root.
///
/// The script runs again only when a file beside it has changed.
pub fn reference(script: &str) -> PathBuf {
    let path = workspace().join(script);
    let home = workspace().join("target/reference");
    let folder = home.join(script.replace(['/', '.'], "-"));
    fs::create_dir_all(&home).expect("the target folder is writable");
    let lock = File::create(folder.with_extension("lock")).expect("a lock file");
    lock.lock().expect("the lock");

    let stamp = folder.with_extension("stamp");
    let version = scripts_digest(path.parent().expect("the script's folder"));
    if fs::read(&stamp).ok().as_ref() != Some(&version) {
        fs::remove_file(&stamp).ok();
        fs::remove_dir_all(&folder).ok();
        fs::create_dir(&folder).expect("a new folder");
        succeed(python().arg(&path).arg(&folder));
        fs::write(&stamp, version).expect("the stamp");
    }
    folder
}

/// The root of the checkout.
pub fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn scripts_digest(folder: &Path) -> Vec<u8> {
    let entries = fs::read_dir(folder).expect("the scripts' folder");
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.sort();
    files.push(workspace().join("tests/requirements.txt"));
    let mut hasher = Sha256::new();
    for text in files.iter().filter_map(|file| fs::read(file).ok()) {
        hasher.update(text);
    }
    hasher.finalize().to_vec()
}

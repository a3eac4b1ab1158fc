//! In-toto statements of runs, signed and verified by OpenSSH's `ssh-keygen`, as git does it.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result};
use fs_err as fs;
use host_abi::Digest;
use serde_json::json;

use crate::error::bad_input;
use crate::files;
use crate::registry::Run;
use crate::root::Root;

/// Keeps these signatures from being taken for those of commits or files.
pub const NAMESPACE: &str = "host-run";
const STATEMENT: &str = "statement.json";

/// The signatures of one run. An imported run has those of the entry that it cites.
pub struct Signatures {
    folder: PathBuf,
    statement: String,
}

/// What a file of allowed signers says of a signature.
pub enum Standing {
    Allowed(String),
    Stranger,
    Invalid,
}

impl Signatures {
    pub fn of(run: &Run, root: &Root) -> Self {
        let (id, entry) = (run.first_id(), &run.entry);
        let subjects = [
            ("run", id),
            ("result", entry.result),
            ("recipe", entry.recipe),
            ("data", entry.data),
            ("plugin", entry.plugin),
        ];
        let subjects =
            subjects.map(|(name, digest)| json!({ "name": name, "digest": { "sha256": digest } }));
        let statement = json!({
            "_type": "https://in-toto.io/Statement/v1",
            "subject": subjects,
            "predicateType": "urn:host:run:v1",
            "predicate": { "solution": entry.solution, "metric": entry.metric, "score": entry.score },
        });
        Self {
            folder: root.signatures().join(id.to_string()),
            statement: format!("{statement:#}\n"),
        }
    }

    pub fn statement_file(&self) -> PathBuf {
        self.folder.join(STATEMENT)
    }

    /// Sorted.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let entries = files::if_present(fs::read_dir(&self.folder))?.into_iter().flatten();
        let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.retain(|file| file.extension().is_some_and(|end| end == "sig"));
        files.sort();
        Ok(files)
    }

    pub fn sign(&self, key: &Path) -> Result<PathBuf> {
        let output = self.ssh_keygen(&["sign".as_ref(), "-f".as_ref(), key.as_ref()])?;
        if !output.status.success() {
            let why = String::from_utf8_lossy(output.stderr.trim_ascii());
            return Err(bad_input!(
                "cannot sign with {}: {why}; give --key a private SSH key",
                key.display()
            ));
        }
        self.add(&output.stdout)
    }

    pub fn add(&self, signature: &[u8]) -> Result<PathBuf> {
        let file = self.folder.join(format!("{}.sig", Digest::of(signature).short()));
        files::write_whole(&self.statement_file(), self.statement.as_bytes())?;
        files::write_whole(&file, signature)?;
        Ok(file)
    }

    /// Whether the statement's file, which other tools read, is the one that follows from the entry.
    pub fn statement_is_whole(&self) -> bool {
        fs::read_to_string(self.statement_file())
            .is_ok_and(|text| text.lines().eq(self.statement.lines()))
    }

    pub fn standing(&self, signature: &Path, allowed: &Path) -> Result<Standing> {
        let ask = |words: &[&str], with_signers: bool| {
            let mut arguments: Vec<&OsStr> = words.iter().map(AsRef::as_ref).collect();
            arguments.extend(["-s".as_ref(), signature.as_os_str()]);
            arguments.extend(
                with_signers.then_some(["-f".as_ref(), allowed.as_os_str()]).into_iter().flatten(),
            );
            self.ssh_keygen(&arguments)
        };
        if !ask(&["check-novalidate"], false)?.status.success() {
            return Ok(Standing::Invalid);
        }
        for signer in String::from_utf8_lossy(&ask(&["find-principals"], true)?.stdout).lines() {
            if ask(&["verify", "-I", signer], true)?.status.success() {
                return Ok(Standing::Allowed(signer.to_owned()));
            }
        }
        Ok(Standing::Stranger)
    }

    /// Runs `ssh-keygen -Y` on the statement. It asks for a passphrase on the terminal by itself.
    fn ssh_keygen(&self, arguments: &[&OsStr]) -> Result<Output> {
        let mut command = Command::new("ssh-keygen");
        command.arg("-Y").args(arguments).args(["-n", NAMESPACE]);
        let started =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = started.context("cannot start ssh-keygen; install OpenSSH's client")?;
        // It may end without reading, and its status then says why.
        child.stdin.take().map(|mut input| input.write_all(self.statement.as_bytes()));
        Ok(child.wait_with_output()?)
    }
}

//! Whether someone whom the auditor trusts has signed a run.

use std::path::Path;

use anyhow::Result;

use super::{Finding, Verdict};
use crate::error::bad_input;
use crate::registry::Run;
use crate::root::Root;
use crate::signature::{Signatures, Standing};

/// `ssh-keygen` would take a bare public key for a list that allows nobody.
pub fn check_file(allowed: &Path) -> Result<()> {
    let text =
        fs_err::read_to_string(allowed).map_err(|why| bad_input!("--allowed-signers: {why}"))?;
    let names_a_key = |line: &str| {
        line.split_whitespace()
            .skip(1)
            .any(|word| ["ssh-", "ecdsa-", "sk-"].iter().any(|kind| word.starts_with(kind)))
    };
    if text.lines().any(names_a_key) {
        Ok(())
    } else {
        Err(bad_input!(
            "{} allows nobody; each line needs a signer's name and then a public key",
            allowed.display()
        ))
    }
}

pub fn check(run: &Run, root: &Root, allowed: &Path) -> Result<Vec<Finding>> {
    let signatures = Signatures::of(run, root);
    let files = signatures.files()?;
    if files.is_empty() {
        return Ok(vec![(Verdict::Unchecked, "nobody has signed the run".to_owned())]);
    }
    let mut findings = Vec::new();
    if !signatures.statement_is_whole() {
        findings.push((
            Verdict::Mismatch,
            format!("{} is not the entry's statement", signatures.statement_file().display()),
        ));
    }
    for file in files {
        match signatures.standing(&file, allowed)? {
            Standing::Allowed(signer) => {
                findings.push((Verdict::Match, format!("signed by {signer}")));
            }
            Standing::Invalid => findings.push((
                Verdict::Mismatch,
                format!("{} is no signature of this run", file.display()),
            )),
            Standing::Stranger => {}
        }
    }
    if findings.is_empty() {
        findings.push((
            Verdict::Mismatch,
            format!("signed, but by no key that {} allows", allowed.display()),
        ));
    }
    Ok(findings)
}

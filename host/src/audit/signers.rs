//! Whether someone whom the auditor trusts has signed a run.

use std::path::Path;

use anyhow::Result;

use super::{Finding, Verdict};
use crate::registry::Run;
use crate::root::Root;
use crate::signature::{Signatures, Standing};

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

//! `host sign` and `host head`

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::summary;
use crate::error::bad_input;
use crate::registry::Registry;
use crate::root::Root;
use crate::signature::{NAMESPACE, Signatures};
use crate::terminal::{Answer, columns};

pub fn sign(root: &Root, name: &str, key: &Path) -> Result<Answer> {
    let registry = Registry::read_and_warn(root)?;
    let run = registry.find(name)?;
    let signatures = Signatures::of(run, root);
    let (signature, statement) = (signatures.sign(key)?, signatures.statement_file());
    summary::note_prediction(run, "sign");
    let lines = [
        format!("statement\t{}", statement.display()),
        format!("signature\t{}", signature.display()),
        format!(
            "to verify\tssh-keygen -Y verify -n {NAMESPACE} -f ALLOWED_SIGNERS -I SIGNER -s SIGNATURE < STATEMENT"
        ),
    ];
    let json = json!({ "run": run.first_id(), "statement": statement, "signature": signature, "namespace": NAMESPACE });
    Ok(Answer::new(columns(lines), json))
}

pub fn head(root: &Root) -> Result<Answer> {
    let registry = Registry::read(root)?;
    if let Some(damage) = registry.damage.first() {
        return Err(bad_input!("{damage}; a damaged history has no head"));
    }
    registry.find("latest")?;
    let head = registry.heads().map(|run| run.id.to_string()).collect::<Vec<_>>().join(",");
    Ok(Answer::new(format!("{head}\n"), json!({ "head": head })))
}

//! Whether what a run took from earlier runs is what those made.

use std::collections::BTreeSet;

use anyhow::Result;
use host_abi::Digest;

use super::{Finding, Verdict};
use crate::lineage;
use crate::record::{Borrowed, Record};
use crate::registry::{Entry, Registry};
use crate::store::Store;

/// For the `files` level: one finding for each earlier run.
pub fn check(entry: &Entry, record: &Record, registry: &Registry, store: &Store) -> Vec<Finding> {
    let lenders: BTreeSet<_> = record.borrowed.iter().map(|it| it.run).collect();
    if lenders != entry.lineage().collect() {
        let detail = "the entry and its record name different earlier runs";
        return vec![(Verdict::Mismatch, detail.to_owned())];
    }
    let finding = |id| {
        compare(entry, record, id, registry, store)
            .unwrap_or_else(|why| (Verdict::Unchecked, format!("{why:#}")))
    };
    lenders.into_iter().map(finding).collect()
}

fn compare(
    entry: &Entry,
    record: &Record,
    id: Digest,
    registry: &Registry,
    store: &Store,
) -> Result<Finding> {
    let short = id.short();
    let Ok(lender) = registry.find(&id.to_string()) else {
        anyhow::bail!("its weights come from run {short}, which is not here; import its bundle");
    };
    let theirs = Record::of(lender, store)?;
    let borrowed: Vec<_> = record.borrowed.iter().filter(|it| it.run == id).collect();
    let is_false = |it: &&&Borrowed| theirs.digest_of(&it.loan.artifact).ok() != Some(it.digest);
    if let Some(Borrowed { loan, .. }) = borrowed.iter().find(is_false) {
        return Ok((
            Verdict::Mismatch,
            format!("the {} that it read is not that of run {short}", loan.artifact),
        ));
    }
    let is_faithful = entry.recipe == lender.entry.recipe
        && record.submission().map(|it| &it.settings) == theirs.submission().map(|it| &it.settings)
        && record.weights.iter().all(|(name, digest)| theirs.weights.get(name) == Some(digest));
    Ok(if entry.predicts == Some(id) && !is_faithful {
        (Verdict::Mismatch, format!("it has another recipe or other networks than run {short}"))
    } else {
        (Verdict::Match, format!("the {} files that it took from run {short}", borrowed.len()))
    })
}

/// For the `scores` level: a score that is not called optimistic must be held out from the
/// earlier networks too.
pub fn check_scores(
    entry: &Entry,
    record: &Record,
    registry: &Registry,
    store: &Store,
) -> Option<Finding> {
    if record.borrowed.is_empty() || entry.score.is_none() || entry.optimistic {
        return None;
    }
    Some(match lineage::overlap(record, registry, store) {
        Ok(None) => {
            (Verdict::Match, "the earlier networks saw none of the scored images".to_owned())
        }
        Ok(Some(why)) => {
            (Verdict::Mismatch, format!("the score is not called optimistic, but {why}"))
        }
        Err(why) => (Verdict::Unchecked, format!("what the earlier networks saw: {why:#}")),
    })
}

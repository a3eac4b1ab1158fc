//! The files that a run takes from earlier runs.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry::{Occupied, Vacant};

use anyhow::Result;
use host_abi::{Loan, Plan, Source};

use super::Session;
use crate::error::bad_input;
use crate::record::{Borrowed, Record};
use crate::registry::Registry;
use crate::words::listing;

/// Finds each file that the plan asks of an earlier run, before any task starts.
pub fn borrow(plan: &Plan, session: &Session<'_>) -> Result<Vec<Borrowed>> {
    let (store, mut borrowed) = (&session.root.store, Vec::new());
    let (registry, mut records) = (Registry::read(session.root)?, BTreeMap::new());
    let mut find = |loan: &Loan| {
        let run = registry.find_trained(&loan.from)?;
        let record = match records.entry(run.id) {
            Occupied(known) => known.into_mut(),
            Vacant(new) => new.insert(Record::of(run, store)?),
        };
        let (id, artifact) = (run.id.short(), &loan.artifact);
        let digest = record.digest_of(artifact).map_err(|_| {
            bad_input!("run {id} has no {artifact}; its networks are {}", networks(record))
        })?;
        if !store.holds(digest, &session.hashes) {
            return Err(bad_input!(
                "{artifact} of run {id} is absent or changed; import its bundle"
            ));
        }
        Ok(Borrowed { loan: loan.clone(), run: run.first_id(), digest })
    };
    for source in plan.sources() {
        if let Source::Borrowed { loan, key } = source
            && Borrowed::find(loan, &borrowed).is_none()
        {
            borrowed
                .push(find(loan).map_err(|why| session.recipe.blame(key, &format!("{why:#}")))?);
        }
    }
    Ok(borrowed)
}

/// As a recipe names them after `run:ID/`.
fn networks(record: &Record) -> String {
    let of_folds = record.trainings().filter(|(network, _)| network.fold.is_some());
    listing(&of_folds.map(|(network, _)| network.to_string()).collect::<Vec<_>>())
}

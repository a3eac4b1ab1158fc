//! Images that should be apart and are not: copies across folds or in the test set, and held-out
//! rows in training.

use std::collections::BTreeMap;

use anyhow::Result;
use host_abi::Products;
use host_abi::names::TEST;
use host_tables::Fingerprint;

use super::{Finding, Verdict};
use crate::record::Record;
use crate::store::Store;
use crate::words::listing;

/// Of 256 bits. Re-encoded and resized copies differ in fewer.
const NEAR: u32 = 16;

struct Picture<'a> {
    set: &'a str,
    id: &'a str,
    fold: Option<u32>,
}

/// Nothing is found in what cannot be read, and the `files` level says why.
pub fn find(record: &Record, store: &Store) -> Vec<String> {
    copies(record, store).unwrap_or_default()
}

fn copies(record: &Record, store: &Store) -> Result<Vec<String>> {
    let (mut sets, mut prints) = (Vec::new(), Vec::new());
    for set in &record.products.sets {
        let (ids, own) = Fingerprint::read(&record.verified(&set.fingerprints, store)?)?;
        let folds: Vec<_> = record.folds_of(set, store)?.of_each(&ids).collect();
        sets.push((prints.len(), set.name.as_str(), ids, folds));
        prints.extend(own);
    }
    let picture = |&at: &usize| {
        let (start, set, ids, folds) = &sets[sets.partition_point(|set| set.0 <= at) - 1];
        Picture { set, id: &ids[at - start], fold: folds[at - start] }
    };
    let (mut across_folds, mut in_test) = (Vec::new(), Vec::new());
    for group in Fingerprint::group(&prints, NEAR).sets() {
        let (tested, others): (Vec<_>, Vec<_>) =
            group.iter().map(picture).partition(|it| it.set == TEST);
        let pair =
            |a: &Picture<'_>, b: &Picture<'_>| format!("{} {} = {} {}", a.set, a.id, b.set, b.id);
        in_test.extend(tested.first().zip(others.first()).map(|(a, b)| pair(a, b)));
        let held_out = others.iter().find(|it| it.fold.is_some());
        across_folds.extend(
            held_out.and_then(|a| Some(pair(a, others.iter().find(|b| b.fold != a.fold)?))),
        );
    }
    let kinds = [
        (across_folds, "held-out", "in another fold or an input"),
        (in_test, "test", "among the training or external data"),
    ];
    let remark = |(pairs, kind, place): (Vec<String>, &str, &str)| {
        let images = match pairs.len() {
            0 => return None,
            1 => format!("1 {kind} image has"),
            count => format!("{count} distinct {kind} images have"),
        };
        Some(format!("{images} a copy {place}: {}", listing(&pairs)))
    };
    Ok(kinds.into_iter().filter_map(remark).collect())
}

/// The host's own reading of each network's rows, which takes no plugin's word.
pub fn check_rows(record: &Record, store: &Store) -> Result<Finding> {
    let Products { sets, rows, .. } = &record.products;
    let folds = sets.iter().map(|set| Ok((set.name.as_str(), record.folds_of(set, store)?)));
    let folds = folds.collect::<Result<BTreeMap<_, _>>>()?;
    for network in rows {
        for (set, id) in record.training_rows(network, store)? {
            let fold = folds.get(set.as_str()).and_then(|folds| folds.of(&id));
            if set == TEST || fold.is_some_and(|fold| network.fold.is_none_or(|own| own == fold)) {
                return Ok((
                    Verdict::Mismatch,
                    format!("{} trains on {set} {id}, which it is scored on", network.file),
                ));
            }
        }
    }
    Ok((Verdict::Match, format!("none of the {} networks' rows is held out from it", rows.len())))
}

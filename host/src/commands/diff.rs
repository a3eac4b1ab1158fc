//! `host diff`

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use host_abi::names::STEPS_FILE;
use host_abi::{DATA, Digest, Manifest};
use serde_json::{Value, json};

use crate::difference::{self, against, in_trees};
use crate::record::{Finished, Record};
use crate::registry::{Entry, Registry};
use crate::root::Root;
use crate::store::Store;
use crate::terminal::{Answer, columns};
use crate::words::listing;

/// What differs, and how.
type Line = (&'static str, String);

pub fn diff(root: &Root, names: [&str; 2]) -> Result<Answer> {
    let (registry, store) = (Registry::read_and_warn(root)?, &root.store);
    let (a, b) = (registry.find(names[0])?, registry.find(names[1])?);
    let (own, other, a, b) = (Record::of(a, store)?, Record::of(b, store)?, &a.entry, &b.entry);

    let changes = in_trees("", &store.get_json(a.recipe)?, &store.get_json(b.recipe)?);
    let mut lines: Vec<Line> = changes
        .iter()
        .map(|(path, a, b)| ("recipe", format!("{path}: {}", against(a, b))))
        .collect();
    let scope =
        |it: &Entry| json!({ "--member": it.members, "--fold": it.folds, "--without": it.without });
    lines.extend(
        in_trees("", &scope(a), &scope(b))
            .iter()
            .map(|(option, a, b)| ("options", format!("{option} {}", against(a, b)))),
    );
    lines.extend(folders(a, b, store)?);
    let weights = in_trees("", &json!(own.weights), &json!(other.weights));
    lines.extend(weights.iter().map(|(name, a, b)| {
        let file = |it: &Value| {
            it.as_str()
                .and_then(|it| it.parse::<Digest>().ok())
                .map_or("none".to_owned(), |it| it.short())
        };
        ("weights", format!("{name}: {}", against(&file(a), &file(b))))
    }));
    lines.extend(
        (a.plugin != b.plugin).then(|| ("plugin", against(&a.plugin.short(), &b.plugin.short()))),
    );
    let others: BTreeMap<_, _> = other.tasks.iter().map(|task| (&task.name, task)).collect();
    let pairs = || own.tasks.iter().filter_map(|task| Some((task, *others.get(&task.name)?)));
    let fields =
        pairs().filter_map(|(a, b)| Some(a.numerics.as_ref()?.differences(b.numerics.as_ref()?)));
    lines.extend(
        fields.flatten().collect::<BTreeSet<_>>().into_iter().map(|field| ("numerics", field)),
    );

    let first = pairs().find_map(|(a, b)| first_file(a, b, store));
    lines.extend(first.clone().map(|first| ("first file", first)));
    let (scores, other_scores) = (own.report(store)?.scores, other.report(store)?.scores);
    for scored in &scores {
        let other = other_scores
            .iter()
            .find(|other| other.name == scored.name && other.value != scored.value);
        lines.extend(other.map(|other| {
            (
                "held out",
                format!("{}: {}", scored.name, against(&json!(scored.value), &json!(other.value))),
            )
        }));
    }
    let same = a.result == b.result;
    lines.push(("score", against(&a.score_text(), &b.score_text())));
    lines.push((
        "result",
        if same {
            "the same, to the bit".to_owned()
        } else {
            against(&a.result.short(), &b.result.short())
        },
    ));

    let json = json!({
        "same_result": same,
        "scores": [a.score, b.score],
        "recipe": changes.iter().map(|(key, a, b)| json!({ "key": key, "values": [a, b] })).collect::<Value>(),
        "first_difference": first,
        "differences": lines.iter().map(|(what, detail)| json!({ "what": what, "detail": detail })).collect::<Value>(),
    });
    Ok(Answer::new(columns(lines.iter().map(|(what, detail)| format!("{what}\t{detail}"))), json))
}

/// The files that are changed, added or removed in each folder that both runs read.
fn folders(a: &Entry, b: &Entry, store: &Store) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    let counterpart = |(name, own): (&str, Digest)| {
        Some((name.to_owned(), own, b.folders().find(|it| it.0 == name)?.1))
    };
    for (name, own, other) in
        a.folders().filter_map(counterpart).filter(|(_, own, other)| own != other)
    {
        let (own, other): (Manifest, Manifest) = (store.get_json(own)?, store.get_json(other)?);
        let files: BTreeSet<_> = own.keys().chain(other.keys()).collect();
        let changed: Vec<_> =
            files.into_iter().filter(|file| own.get(*file) != other.get(*file)).cloned().collect();
        lines.push(if name == DATA {
            ("data", listing(&changed))
        } else {
            ("input", format!("{name}: {}", listing(&changed)))
        });
    }
    Ok(lines)
}

/// The ledger of steps comes first, since it shows where two trainings part.
fn first_file(a: &Finished, b: &Finished, store: &Store) -> Option<String> {
    let differing = a.files.iter().filter_map(|(name, own)| {
        Some((name, own, b.files.get(name).filter(|other| *other != own)?))
    });
    let (name, own, other) = differing.min_by_key(|(name, ..)| *name != STEPS_FILE)?;
    Some(format!(
        "{}/{name}: {}",
        a.name,
        difference::first(name, &store.object(*own), &store.object(*other))
    ))
}

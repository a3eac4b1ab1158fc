//! Phrases that many messages share.

/// The most items that one message lists.
const LISTED: usize = 10;

/// The first few items, and the count of the others.
pub fn listing(items: &[String]) -> String {
    let listed = items[..items.len().min(LISTED)].join("; ");
    match items.len().saturating_sub(LISTED) {
        0 => listed,
        more => format!("{listed}; and {more} more"),
    }
}

/// The error for a name that is none of the known ones.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let likeness = |candidate: &str| strsim::jaro_winkler(&name.to_lowercase(), candidate);
    let by_likeness = |a: &&&str, b: &&&str| likeness(a).total_cmp(&likeness(b));
    match known.iter().max_by(by_likeness) {
        Some(nearest) => format!(
            "unknown {what} `{name}`; the nearest is `{nearest}` (known: {})",
            known.join(", ")
        ),
        None => format!("unknown {what} `{name}`; there are none here"),
    }
}

//! Phrases that many messages share.

/// The most items that one message lists.
const LISTED: usize = 10;
/// A name that is less alike than this is no slip of the fingers.
const LEAST_LIKENESS: f64 = 0.75;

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
    if known.is_empty() {
        return format!("unknown {what} `{name}`; there are none here");
    }
    let likeness = |candidate: &str| strsim::jaro_winkler(&name.to_lowercase(), candidate);
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let nearest = nearest.filter(|it| likeness(it) >= LEAST_LIKENESS);
    let guess = nearest.map(|it| format!("; the nearest is `{it}`")).unwrap_or_default();
    format!("unknown {what} `{name}`{guess} (known: {})", known.join(", "))
}

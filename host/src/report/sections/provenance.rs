//! Where a run came from, and what an audit of it found when the page was made.

use maud::{Markup, html};

use super::Section;
use crate::bundle;
use crate::report::Subject;
use crate::report::parts::{panels, verdict};

pub fn section(subjects: &[Subject<'_>]) -> Section {
    Section {
        id: "provenance",
        title: "Provenance and audit",
        about: "The audit ran when this page was made. A page can be edited, so to be sure, import the run's bundle and audit it yourself.",
        body: panels(subjects, |subject| {
            Ok(html! { .beside { (audit(subject)) (origin(subject)) } })
        }),
    }
}

fn audit(subject: &Subject<'_>) -> Markup {
    html! {
        dl.facts {
            @for check in &subject.checks {
                dt { (verdict(check.verdict)) }
                dd {
                    span.small { (format!("{:?}: ", check.level).to_lowercase()) }
                    (subject.public(&check.detail))
                }
            }
            @for finding in &subject.findings {
                dt { span.verdict { "finding" } }
                dd { (finding.detail) }
            }
            dt { "To check" }
            dd { code { "host audit " (subject.run.first_id().short()) " --level replay"
                @if !subject.run.entry.generated { " --data DATA" } } }
            @if let Ok(record) = &subject.record {
                dt { "To run" }
                dd { code { (subject.public(&bundle::command(&subject.run.entry, record))) } }
            }
        }
    }
}

fn origin(subject: &Subject<'_>) -> Markup {
    let (run, entry) = (subject.run, &subject.run.entry);
    let digests = [
        ("run", Some(run.id)),
        ("imported from", entry.imported),
        ("reuses", entry.reuses),
        ("result", Some(entry.result)),
        ("recipe", Some(entry.recipe)),
        ("plugin", Some(entry.plugin)),
        ("source", entry.source),
    ];
    let digests = digests.into_iter().filter_map(|(name, digest)| Some((name, digest?)));
    let lineage = entry.lineage().map(|run| ("starts from", run));
    html! {
        dl.facts {
            @for (name, digest) in digests.chain(lineage).chain(entry.folders()) {
                dt { (name) } dd { code.digest { (digest) } }
            }
            @if let Ok(record) = &subject.record {
                @for (name, digest) in &record.weights {
                    dt { "weights" } dd { (subject.public(name)) code.digest { (digest) } }
                }
                @for numerics in record.numerics() { dt { "numerics" } dd { (numerics) } }
                dt { "machine" } dd { (record.machine) }
                dt { "host" } dd { (record.host) }
            }
        }
    }
}

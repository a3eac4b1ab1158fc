//! A run's score beside the published ones, and what keeps them from being compared.

use host_tables::Assignment;
use maud::{Markup, html};

use super::Section;
use crate::difference::in_trees;
use crate::recipe::{Credit, Recipe};
use crate::report::Subject;
use crate::report::parts::{bar, counted, panels, score, thousands};
use crate::sources;
use crate::words::listing;

pub fn section(subjects: &[Subject<'_>]) -> Section {
    Section {
        id: "scores",
        title: "Scores",
        about: "A held-out score is measured on training rows that the networks did not train on.",
        body: panels(subjects, |subject| Ok(panel(subject))),
    }
}

fn panel(subject: &Subject<'_>) -> Markup {
    let (own, credit) = (subject.run.entry.score, subject.credit());
    let inputs = subject.report.iter().flat_map(|report| &report.inputs);
    let mut rows = vec![("This run, held out".to_owned(), own, true)];
    rows.extend(inputs.map(|it| (format!("This run, on {}", it.name), it.value, true)));
    rows.extend(credit.scores.iter().map(|(name, &value)| {
        (format!("Published, {}", name.replace('_', " ")), Some(value), false)
    }));
    let top = rows.iter().filter_map(|(_, value, _)| *value).fold(1.0, f64::max);
    html! {
        .beside {
            div {
                table.bars {
                    thead { tr { th.number colspan="3" { (subject.metric()) } } }
                    @for (name, value, is_own) in &rows {
                        tr.other[!is_own] {
                            th { (name) }
                            (bar(value.unwrap_or(0.0) / top))
                            td.number { (score(*value)) }
                        }
                    }
                }
                (source(&credit))
            }
            ul.caveats {
                @if let Err(why) = subject.scores() { li { (why) } }
                @if credit.scores.is_empty() {
                    li { "The recipe gives no published score." }
                } @else {
                    (comparability(subject, &credit))
                }
                @for why in subject.report.iter().flat_map(|report| &report.optimism) {
                    li { strong { "The score is optimistic: " } (why) "." }
                }
            }
        }
    }
}

fn source(credit: &Credit) -> Markup {
    // Any other scheme might run something.
    let is_web = ["https://", "http://"].iter().any(|scheme| credit.url.starts_with(scheme));
    html! {
        p.small {
            @if !credit.authors.is_empty() { "Published by " (credit.authors.join(", ")) ". " }
            @if is_web { a href=(credit.url) rel="noreferrer" { "The write-up" } }
        }
    }
}

fn comparability(subject: &Subject<'_>, credit: &Credit) -> Markup {
    let kinds = [("data", other_data(subject, credit)), ("recipe", other_recipe(subject))];
    html! {
        @for (kind, reasons) in &kinds {
            @if !reasons.is_empty() {
                li { strong { "The " (kind) " differs: " } (listing(reasons)) "." }
            }
        }
        li {
            @if kinds.iter().all(|(_, reasons)| reasons.is_empty()) {
                "No difference from the published data or recipe was found. A leaderboard scores other rows, so expect some gap."
            } @else {
                "So this run cannot be measured against the published scores."
            }
        }
    }
}

fn other_data(subject: &Subject<'_>, credit: &Credit) -> Vec<String> {
    let entry = &subject.run.entry;
    let mut reasons = Vec::new();
    reasons.extend(entry.generated.then(|| "its images are generated".to_owned()));
    if let (Some(own), Some((published, _))) = (training_rows(subject), credit.rows)
        && own != published
    {
        let (own, published) = (counted(own, "training row"), thousands(published));
        reasons.push(format!("it has {own}, and the competition {published}"));
    }
    reasons.extend(entry.without.iter().map(|name| format!("it does without {name}")));
    reasons
}

fn training_rows(subject: &Subject<'_>) -> Option<usize> {
    let record = subject.record.as_ref().ok()?;
    let folds = record.verified(record.products.folds.as_ref()?, &subject.root.store).ok()?;
    Some(Assignment::read(&folds).ok()?.0.len())
}

fn other_recipe(subject: &Subject<'_>) -> Vec<String> {
    let entry = &subject.run.entry;
    let profile = entry.profile.iter().map(|name| format!("it is the {name} profile"));
    let mut reasons: Vec<_> = profile.chain(entry.changes.iter().cloned()).collect();
    if reasons.is_empty() {
        reasons.extend(subject.recipe.iter().filter_map(edits));
    }
    if !entry.members.is_empty() {
        reasons.push(format!("only {} ran", entry.members.join(", ")));
    }
    if !entry.folds.is_empty() {
        reasons.push(format!("only {} ran", counted(entry.folds.len(), "fold")));
    }
    reasons
}

/// How a copy of a built-in recipe departs from it.
fn edits(recipe: &Recipe) -> Option<String> {
    let names = sources::recipes().unwrap_or_default().into_keys();
    let mut built_in = names.filter_map(|name| Recipe::load(&name, None, &[]).ok());
    let original = built_in.find(|it| it.credit.url == recipe.credit.url)?;
    match &in_trees("", &recipe.for_plugin(), &original.for_plugin())[..] {
        [] => None,
        [(key, ..)] => Some(format!("it is edited in {key}")),
        [(key, ..), rest @ ..] => {
            Some(format!("it is edited in {key} and {}", counted(rest.len(), "more key")))
        }
    }
}

//! Each member's score, and each other way to join them, against the run's own.

use std::collections::BTreeMap;

use host_abi::{Report, Scored};
use maud::{Markup, html};

use super::Section;
use crate::report::parts::{panels, percent, score};
use crate::report::{Shown, Subject, chart};

/// Past this, the table leaves out the scores of the single targets.
const MOST_TARGETS: usize = 4;

pub fn section(subjects: &[Subject<'_>]) -> Section {
    Section {
        id: "members",
        title: "Members against the ensemble",
        about: "All are scored on the same held-out rows. The upright line is the run's own score; a filled dot is one member, and a ring another way to predict.",
        body: panels(subjects, panel),
    }
}

fn panel(subject: &Subject<'_>) -> Shown<Markup> {
    let ((own, _), rows) = (subject.scores()?, best_first(subject.report.as_ref()?));
    let span = chart::span(rows.iter().filter_map(|scored| scored.value));
    let place = |value: f64| (value - span.start) / (span.end - span.start);
    let targets = subject.targets();
    let targets = if (2..=MOST_TARGETS).contains(&targets.len()) { targets } else { &[] };
    let backbones = backbones(subject);
    Ok(html! {
        table.bars.dots {
            thead {
                tr {
                    th {} th {}
                    th.number { (subject.metric()) }
                    th.number.gap { "gap" }
                    @for target in targets { th.number.spare { (target.name.replace('_', " ")) } }
                }
            }
            @for scored in rows {
                @let is_own = std::ptr::eq(scored, own);
                @let backbone = backbones.get(scored.member()).filter(|_| !is_own);
                @let both = scored.value.zip(own.value);
                tr.own[is_own].other[backbone.is_none() && !is_own] {
                    th {
                        (scored.name) " "
                        @if is_own { span.small { "this run" } }
                        @if let Some(backbone) = backbone { span.small.spare { (backbone) } }
                    }
                    td.plot {
                        @if let Some((at, line)) = both.map(|(at, line)| (place(at), place(line))) {
                            span.line style={ "left:" (percent(line)) } {}
                            span.stem style={
                                "left:" (percent(at.min(line))) ";width:" (percent((at - line).abs()))
                            } {}
                            span.dot style={ "left:" (percent(at)) } {}
                        }
                    }
                    td.number { (score(scored.value)) }
                    td.number.small.gap {
                        @if let Some((value, own)) = both.filter(|_| !is_own) {
                            (format!("{:+.4}", value - own))
                        }
                    }
                    @for place in 0..targets.len() {
                        td.number.small.spare { (score(scored.per_target.get(place).copied())) }
                    }
                }
            }
        }
    })
}

/// The run's own score, which is the report's last, comes before its equals.
fn best_first(report: &Report) -> Vec<&Scored> {
    let sign = if report.higher_is_better() { -1.0 } else { 1.0 };
    let rank = |scored: &Scored| scored.value.map_or(f64::INFINITY, |value| sign * value);
    let mut rows: Vec<_> = report.scores.iter().collect();
    rows.rotate_right(1);
    rows.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
    rows
}

/// By each member's name. It is empty where a plugin's model has no such key.
pub fn backbones(subject: &Subject<'_>) -> BTreeMap<String, String> {
    let recipe = subject.recipe.as_ref().map(|it| it.for_plugin()["members"].take());
    let members = recipe.iter().filter_map(|members| members.as_array()).flatten();
    let texts = |member: &serde_json::Value| -> (String, String) {
        [&member["name"], &member["model"]["backbone"]["name"]]
            .map(|text| text.as_str().unwrap_or_default().to_owned())
            .into()
    };
    members.map(texts).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_plugins_own_metric_ranks_its_way_whatever_the_built_in_one_beside_it() {
        let scores = [("high", Some(0.9)), ("none", None), ("low", Some(0.1)), ("own", Some(0.5))]
            .map(|(name, value)| json!({ "name": name, "file": "", "value": value, "per_target": [] }));
        for (built_in, is_a_loss, expected) in [
            ("accuracy", true, ["low", "own", "high", "none"]),
            ("log_loss", false, ["high", "own", "low", "none"]),
        ] {
            let report = json!({
                "labels": { "file": "", "id_column": "", "targets": [] },
                "scoring": { "metric": { "name": built_in }, "weights": [] },
                "custom_metric": "mine", "custom_metric_is_a_loss": is_a_loss,
                "scores": scores, "inputs": [], "optimism": [],
            });
            let report = serde_json::from_value(report).unwrap();
            assert_eq!(best_first(&report).iter().map(|it| &it.name).collect::<Vec<_>>(), expected);
        }
    }
}

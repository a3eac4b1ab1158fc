//! The top of the page: what ran, and its figures at a glance.

use maud::{Markup, html};

use crate::audit::Verdict;
use crate::report::Subject;
use crate::report::parts::{counted, run_name, score, seconds, thousands, verdict};

pub fn title(subjects: &[Subject<'_>]) -> String {
    let title = |subject: &Subject<'_>| match subject.credit().title {
        title if title.is_empty() => subject.run.entry.solution.clone(),
        title => title,
    };
    match subjects {
        [first, rest @ ..] if rest.iter().all(|other| title(other) == title(first)) => title(first),
        _ => format!("{} side by side", counted(subjects.len(), "run")),
    }
}

pub fn header(subjects: &[Subject<'_>]) -> Markup {
    html! {
        header {
            h1 { (title(subjects)) }
            @for subject in subjects {
                .overview {
                    p.byline {
                        (run_name(subject))
                        span { (subject.run.entry.time.strftime("%Y-%m-%d %H:%M UTC")) }
                        @for remark in subject.run.entry.remarks() { span.chip { (remark) } }
                    }
                    @if subject.verdict() == Verdict::Mismatch {
                        p.alarm {
                            "This run is not what its record says, so take nothing here on trust. "
                            a href="#provenance" { "See the audit." }
                        }
                    }
                    (figures(subject))
                }
            }
        }
    }
}

fn figures(subject: &Subject<'_>) -> Markup {
    let figure = |name: &str, value: Markup, detail: &str| {
        html! { div { dt { (name) } dd.value { (value) } dd { (detail) } } }
    };
    let rows = subject.held_out.as_ref().map(|table| counted(table.ids.len(), "row"));
    let level = format!("{:?}", subject.level).to_lowercase();
    html! {
        dl.figures {
            (figure(
                &format!("Held-out {}", subject.metric()),
                html! { (score(subject.run.entry.score)) },
                &rows.map(|rows| format!("on {rows}")).unwrap_or_default(),
            ))
            @if let Ok(record) = &subject.record {
                (figure(
                    "Networks trained",
                    html! { (thousands(record.trainings().count())) },
                    &format!("in {}", counted(record.tasks.len(), "task")),
                ))
                (figure(
                    "Time",
                    html! { (seconds(record.tasks.iter().map(|task| task.seconds).sum())) },
                    "all tasks added up",
                ))
            }
            (figure("Audit", verdict(subject.verdict()), &format!("at level {level}")))
        }
    }
}

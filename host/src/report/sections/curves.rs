//! Learning curves from the trainings' ledgers. Members of one name share their charts.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use host_abi::names::{EPOCHS_FILE, STEPS_FILE};
use host_tables::Sheet;
use maud::{Markup, html};
use rayon::prelude::*;

use super::Section;
use super::members::backbones;
use crate::record::{Finished, Record};
use crate::report::Subject;
use crate::report::chart::{self, Line};
use crate::report::parts::{counted, note, run_name, tint};
use crate::report::subject::lacking;
use crate::store::Store;

const MOST_POINTS: usize = 100;
/// The charts of any later member are folded away.
const OPEN: usize = 2;
const CHARTS: [&str; 4] = ["Training loss", "Held-out score", "Monitored loss", "Learning rate"];

type Points = Vec<(f64, f64)>;

struct Training {
    /// The run's place if there are several, else the fold.
    colour: usize,
    /// In the order of [`CHARTS`].
    curves: [Points; 4],
}

#[derive(Default)]
struct Member {
    name: String,
    is_pretraining: bool,
    backbones: BTreeSet<String>,
    trainings: Vec<Training>,
}

pub fn section(subjects: &[Subject<'_>]) -> Section {
    let (mut members, mut notes) = (Vec::<Member>::new(), BTreeMap::new());
    let is_alone = subjects.len() == 1;
    for subject in subjects {
        let tasks: Vec<_> = subject.record.iter().flat_map(Record::trainings).collect();
        let (store, backbones) = (&subject.root.store, backbones(subject));
        if tasks.is_empty() {
            let why = subject.record.as_ref().err().cloned();
            notes.insert(subject.place, why.unwrap_or_else(|| "No network was trained.".into()));
        }
        let curves: Vec<_> = tasks.par_iter().map(|(_, task)| read(task, store)).collect();
        for ((network, _), curves) in tasks.iter().zip(curves) {
            let Ok(curves) = curves else {
                notes.insert(subject.place, lacking("ledgers"));
                continue;
            };
            // A member's pretraining has charts of its own.
            let is_pretraining = network.fold.is_none();
            let name = if is_pretraining { network.to_string() } else { network.member.to_owned() };
            let place = members.iter().position(|it| it.name == name).unwrap_or_else(|| {
                members.push(Member { name, is_pretraining, ..Member::default() });
                members.len() - 1
            });
            let colour = if is_alone { network.fold.unwrap_or(0) as usize } else { subject.place };
            members[place].trainings.push(Training { colour, curves });
            members[place].backbones.extend(backbones.get(network.member).cloned());
        }
    }

    members.sort_by_key(|member| member.is_pretraining);
    let trainings = members.iter().flat_map(|member| &member.trainings);
    let colours: BTreeSet<_> = trainings.map(|training| training.colour).collect();
    let body = html! {
        .panel {
            @if colours.len() > 1 {
                p.byline {
                    @for colour in colours {
                        @if is_alone { span.key style=(tint(colour)) { "fold " (colour) } }
                        @else { (run_name(&subjects[colour])) }
                    }
                }
            }
            .trainings {
                @for (place, member) in members.iter().enumerate() {
                    (charts(member, place < OPEN))
                }
            }
            @for (place, why) in notes {
                @if !is_alone { h3 { (run_name(&subjects[place])) } }
                (note(&why))
            }
        }
    };
    let about = "Over epochs, with one line for each network. In a long training, a point is the mean of several steps.";
    Section { id: "learning", title: "Learning curves", about, body }
}

fn charts(member: &Member, is_open: bool) -> Markup {
    let ends = member.trainings.iter().filter_map(|training| training.curves[0].last());
    let epochs = ends.map(|(epoch, _)| *epoch).fold(0.0, f64::max).round() as usize;
    let sizes = [counted(member.trainings.len(), "network"), counted(epochs, "epoch")];
    let facts: Vec<_> = member.backbones.iter().cloned().chain(sizes).collect();
    html! {
        details open[is_open] {
            summary { strong { (member.name) } " " span.small { (facts.join(" · ")) } }
            .charts {
                @for (place, title) in CHARTS.into_iter().enumerate() {
                    @let lines: Vec<_> = (member.trainings.iter())
                        .map(|it| Line { colour: it.colour, points: &it.curves[place] })
                        .filter(|line| !line.points.is_empty())
                        .collect();
                    @if !lines.is_empty() {
                        figure { figcaption { (title) } (chart::lines(&lines)) }
                    }
                }
            }
        }
    }
}

fn read(task: &Finished, store: &Store) -> Result<[Points; 4]> {
    let sheet = |file: &str| {
        let digest = task.files.get(file).context("no such file")?;
        anyhow::Ok(Sheet::read(&store.verified(*digest)?, &["epoch"])?)
    };
    let by_epoch = |sheet: &Sheet, name: &str| {
        let (epoch, column) = (sheet.column("epoch")?, sheet.column(name)?);
        let point = |row: host_tables::Row<'_>| {
            row.text(epoch).parse().ok().zip(row.text(column).parse().ok())
        };
        anyhow::Ok(sheet.rows().filter_map(point).collect::<Points>())
    };
    let (steps, epochs) = (sheet(STEPS_FILE)?, sheet(EPOCHS_FILE)?);
    Ok([
        thinned(&by_epoch(&steps, "loss")?),
        by_epoch(&epochs, "held_out_score")?,
        by_epoch(&epochs, "monitored_loss")?,
        thinned(&by_epoch(&steps, "rate")?),
    ])
}

/// Spreads each epoch's steps over it, and takes the means of so many that few points are left.
fn thinned(steps: &[(f64, f64)]) -> Points {
    let spread = steps.chunk_by(|a, b| a.0 == b.0).flat_map(|own| {
        let before_end = |place: usize| (own.len() - 1 - place) as f64 / own.len() as f64;
        own.iter()
            .enumerate()
            .map(move |(place, &(epoch, value))| (epoch - before_end(place), value))
    });
    let mean = |chunk: &[(f64, f64)]| {
        let sum: f64 = chunk.iter().map(|(_, value)| value).sum();
        (chunk[chunk.len() - 1].0, sum / chunk.len() as f64)
    };
    let width = steps.len().div_ceil(MOST_POINTS).max(1);
    spread.collect::<Points>().chunks(width).map(mean).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_end_with_their_epochs_and_are_thinned_to_their_means() {
        let few = [(1.0, 8.0), (1.0, 6.0), (2.0, 3.0)];
        assert_eq!(thinned(&few), [(0.5, 8.0), (1.0, 6.0), (2.0, 3.0)]);
        let many: Points = (0..400).map(|step| (1.0, f64::from(step))).collect();
        let thin = thinned(&many);
        assert_eq!((thin.len(), thin[0].1, thin[99]), (100, 1.5, (1.0, 397.5)));
    }
}

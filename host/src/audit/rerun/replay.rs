//! The levels `replay` and `retrain`: stretches of training, or all of it, beside the ledger.

use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

use anyhow::Result;
use host_abi::{Recorded, Replayed, Request, Stretch};
use host_random::Seed;

use super::tasks::{Again, Rerun, drifted};
use crate::audit::{Finding, Level, Verdict};

struct Training<'a> {
    again: Again<'a>,
    recorded: Recorded,
    stretches: Vec<Stretch>,
}

/// A stretch of a training, and whether it ends at the published weights.
type Pick<'a> = (&'a Training<'a>, Stretch, bool);

pub fn check(rerun: &Rerun<'_>) -> Result<Vec<(Level, Finding)>> {
    let level = rerun.bench.options.level;
    let mut trainings = Vec::new();
    for task in rerun.plan.tasks.iter().filter(|task| task.trains) {
        match rerun.prepare(task).and_then(|again| survey(rerun, again)) {
            Ok(training) => trainings.push(training),
            Err(finding) => return Ok(vec![(Level::Replay, finding)]),
        }
    }
    let total: usize = trainings.iter().flat_map(|it| &it.stretches).map(|it| it.steps).sum();
    let dealt = (
        Verdict::Match,
        format!("each of the ledgers' {total} steps has the rows that the recipe deals it"),
    );

    let (picks, budget) = match level {
        Level::Retrain => (trainings.iter().filter_map(whole).collect(), f64::INFINITY),
        _ => (draw(&trainings), f64::from(rerun.bench.options.budget)),
    };
    let (began, mut steps, mut finals, mut worst) = (Instant::now(), 0, 0, None::<Finding>);
    for (number, (training, stretch, is_last)) in picks.into_iter().enumerate() {
        let left = budget - began.elapsed().as_secs_f64();
        if number > 0 && left <= 0.0 {
            break;
        }
        match replay(rerun, training, stretch, (!is_last).then_some(left))? {
            Ok(replayed) => (steps, finals) = (steps + replayed, finals + usize::from(is_last)),
            Err(finding) if finding.0 == Verdict::Mismatch => {
                return Ok(vec![(Level::Replay, dealt), (level, finding)]);
            }
            Err(finding) => worst = worst.filter(|worst| worst.0 >= finding.0).or(Some(finding)),
        }
    }
    let (share, networks) = (100.0 * steps as f64 / total.max(1) as f64, trainings.len());
    let covered = format!(
        "{steps} of {total} steps ({share:.1}%) gave the ledger's bits, and {finals} of {networks} trainings ended on their published weights"
    );
    let covered = (steps > 0 || worst.is_none())
        .then_some((if steps > 0 { Verdict::Match } else { Verdict::Unchecked }, covered));
    Ok([(Level::Replay, dealt)]
        .into_iter()
        .chain(covered.into_iter().chain(worst).map(|it| (level, it)))
        .collect())
}

/// Has the plugin check every step's rows, and list the stretches.
fn survey<'a>(rerun: &Rerun<'_>, again: Again<'a>) -> Result<Training<'a>, Finding> {
    let (finished, store) = (again.recorded, &rerun.bench.root.store);
    let files =
        finished.files.iter().map(|(name, digest)| (name.clone(), store.object(*digest))).collect();
    let recorded =
        Recorded { task: again.request.clone(), files, numerics: finished.numerics.clone() };
    match rerun
        .bench
        .session
        .ask::<Result<_, String>>(&finished.name, Request::Stretches(recorded.clone()))
    {
        Ok(Ok(stretches)) => Ok(Training { again, recorded, stretches }),
        Ok(Err(detail)) => Err(again.blame(&detail)),
        Err(why) => Err((Verdict::Unchecked, format!("{}: {why:#}", finished.name))),
    }
}

fn whole<'a>(training: &'a Training<'a>) -> Option<Pick<'a>> {
    let steps = training.stretches.iter().map(|stretch| stretch.steps).sum();
    Some((training, Stretch { from: 0, to: training.stretches.last()?.to, steps }, true))
}

/// In an order that the run's author cannot have known: by turns one that ends at published
/// weights, and one that does not.
fn draw<'a>(trainings: &'a [Training<'a>]) -> Vec<Pick<'a>> {
    let picks = |training: &'a Training<'a>| {
        let count = training.stretches.len();
        training
            .stretches
            .iter()
            .zip(1..)
            .map(move |(stretch, number)| (training, *stretch, number == count))
    };
    let mut picks: Vec<_> = trainings.iter().flat_map(picks).collect();
    // The standard library seeds this from the system's randomness.
    Seed::new(RandomState::new().hash_one(())).draws().shuffle(&mut picks);
    let mut turns = [0, 0];
    picks.sort_by_cached_key(|&(_, _, is_last)| {
        turns[usize::from(is_last)] += 1;
        (turns[usize::from(is_last)], !is_last)
    });
    picks
}

/// The steps that had the recorded bits, or the finding.
fn replay(
    rerun: &Rerun<'_>,
    Training { again, recorded, .. }: &Training<'_>,
    stretch: Stretch,
    seconds: Option<f64>,
) -> Result<Result<usize, Finding>> {
    let name = &again.recorded.name;
    tracing::info!("replaying {name}, epochs {} to {}", stretch.from + 1, stretch.to);
    rerun.workplace.prepare(false)?;
    let request = Request::Replay { recorded: recorded.clone(), stretch, seconds };
    Ok(match rerun.bench.session.ask(name, request) {
        Ok(Replayed::Same(steps)) => match rerun.judge(again, None)? {
            (Verdict::Match, _) => Ok(steps),
            finding => Err(finding),
        },
        Ok(Replayed::Differs(detail)) => Err(again.blame(&detail)),
        Ok(Replayed::Drifted { by, numerics }) => Err(match &recorded.numerics {
            Some(then) => drifted(&format!("the loss of {name}"), Some(by), [&numerics, then]),
            None => again.blame("the record has no numerics for it"),
        }),
        Err(why) => Err((Verdict::Unchecked, format!("{name}: {why:#}"))),
    })
}

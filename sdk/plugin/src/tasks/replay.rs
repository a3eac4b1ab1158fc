//! An audit's two questions about a recorded training.

use std::path::Path;
use std::time::{Duration, Instant};

use host_abi::names::{EPOCHS_FILE, STEPS_FILE};
use host_abi::{Recorded, Replayed, Stretch};
use serde::Deserialize;

use super::{Context, Fit, Job};
use crate::engine::ledger::{self, EPOCH, Ledger, ROWS, STATE};
use crate::engine::{Checkpoint, Halt, Replayer, checkpoint_file, digest_of_ids};
use crate::{Failure, Plugin, Result};

/// Checks that each step of the ledger has the rows that the recipe deals it. That needs no image.
pub fn stretches<P: Plugin>(recorded: &Recorded) -> Result<Result<Vec<Stretch>, String>> {
    let (task, context, ledger) =
        (training::<P>(recorded)?, &Context(&recorded.task), ledger(recorded)?);
    let (sets, rows) = task.rows(context)?;
    let course = task.course(rows.len(), context);
    let mut lines = ledger.steps.iter();
    let mut step = 0;
    for (epoch, stage) in course.epochs().enumerate() {
        for lots in course.lots(stage, epoch).split_inclusive(|lot| lot.step_at.is_some()) {
            step += 1;
            let ids: Vec<_> =
                lots.iter().map(|lot| digest_of_ids(&rows, &lot.rows, |set| &sets[set])).collect();
            if !lines.next().is_some_and(|line| {
                line[ROWS] == ledger::mark(&ids) && line[EPOCH] == (epoch + 1).to_string()
            }) {
                return Ok(Err(format!(
                    "the ledger's step {step} does not have the rows that {} gives it",
                    task.rows
                )));
            }
        }
    }
    if lines.next().is_some() || ledger.epochs.len() != course.epochs().count() {
        return Ok(Err("the ledger is not as long as the recipe's training".to_owned()));
    }
    Ok(Ok(course.stretches()))
}

pub fn replay<P: Plugin>(
    recorded: &Recorded,
    stretch: Stretch,
    seconds: Option<f64>,
) -> Result<Replayed> {
    let deadline = seconds.map(|seconds| Instant::now() + Duration::from_secs_f64(seconds));
    let (task, context, ledger) =
        (training::<P>(recorded)?, &Context(&recorded.task), ledger(recorded)?);
    let mut start = None;
    if stretch.from > 0 {
        let (name, before) = (checkpoint_file(stretch.from), ledger.until(stretch.from));
        let checkpoint = Checkpoint::read(file(recorded, &name)?)?;
        if before.epochs.last().is_none_or(|line| line[STATE] != checkpoint.digest().to_string()) {
            return Ok(Replayed::Differs(format!(
                "{name} is not the state that the ledger has at that epoch"
            )));
        }
        start = Some((checkpoint, before));
    }
    let net = task.net(context)?;
    let other_numerics =
        Some(net.numerics.clone()).filter(|own| recorded.numerics.as_ref() != Some(own));
    let mut replayer = Replayer::new(&ledger, other_numerics, stretch.to, deadline);
    match task.train(&net, start, &mut replayer, context) {
        Ok(_) => Ok(Replayed::Same(replayer.steps)),
        Err(Halt::Replayed(replayed)) => Ok(replayed),
        Err(Halt::Failed(failure)) => Err(failure),
    }
}

fn training<P: Plugin>(recorded: &Recorded) -> Result<Fit<P>> {
    match Job::deserialize(&recorded.task.settings)? {
        Job::Train(task) => Ok(task),
        _ => Err(Failure::task("it is no training")),
    }
}

fn file<'a>(recorded: &'a Recorded, name: &str) -> Result<&'a Path> {
    recorded
        .files
        .get(name)
        .map(AsRef::as_ref)
        .ok_or_else(|| Failure::input(format!("the run has no {name}")))
}

fn ledger(recorded: &Recorded) -> Result<Ledger> {
    Ledger::read(file(recorded, STEPS_FILE)?, file(recorded, EPOCHS_FILE)?)
}

//! `host bench`

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use host_abi::{BenchRequest, DATA, Request, Speed};
use serde_json::json;

use super::summary;
use crate::device::Machine;
use crate::run::{Session, Solution, inputs};
use crate::scratch::Scratch;
use crate::terminal::{Answer, columns, duration};

#[derive(Debug, Args)]
#[command(mut_arg("demo", |it| it.help("Use generated data")))]
pub struct Options {
    #[command(flatten)]
    pub solution: Solution,
    /// The member to time [default: the first]
    #[arg(long, value_name = "NAME")]
    pub member: Option<String>,
    /// The batch size [default: the member's, or less if memory is short]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub batch: Option<u32>,
    #[command(flatten)]
    pub machine: Machine,
}

pub fn bench(options: &Options) -> Result<Answer> {
    let recipe = options.solution.recipe()?;
    let supply = inputs::supply(&options.solution, &[], &[], false)?;
    let scratch = Scratch::new()?;
    let session = Session::open(&scratch.root, recipe, &options.machine, Some(1))?;
    let data = &inputs::hash(&[DATA], &supply, &session)?[DATA];
    let request = BenchRequest {
        recipe: session.recipe.for_plugin(),
        member: options.member.clone(),
        batch: options.batch.map(|batch| batch as usize),
        manifest: scratch.root.store.object(data.manifest),
        data: data.path.clone(),
        cache: session.cache.clone(),
        compute: session.compute.clone(),
    };
    let speed: Speed = session.ask("bench", Request::Bench(request))?;

    let Speed { member, batch, load, first_load, train, predict, numerics, .. } = &speed;
    let (device, threads, precision) = (&numerics.device, numerics.threads, &numerics.precision);
    let mut lines = vec![
        format!("member\t{member}, batch {batch}, random weights"),
        format!("device\t{device}, {threads} threads, {precision}"),
        format!("load\t{load:.0} images/s a core ({first_load:.0} on the first pass)"),
        format!("train\t{train:.2} images/s"),
        format!("predict\t{predict:.2} images/s"),
    ];
    lines.extend(summary::fast_paths(&speed.fast_paths));
    let mut json = json!(speed);
    let sizes = [
        ("this data", "data", Some(speed.rows)),
        ("the competition", "competition", session.recipe.credit.rows),
    ];
    for (label, key, rows) in sizes {
        if let Some((train, test)) = rows {
            let (per_train, per_test) = speed.seconds_per_row;
            let seconds = train as f64 * per_train + test as f64 * per_test;
            let time = duration(Duration::try_from_secs_f64(seconds)?);
            lines.push(format!("whole recipe\tabout {time} for {label} ({train} + {test} images)"));
            json["estimated_seconds"][key] = seconds.into();
        }
    }
    Ok(Answer::new(columns(lines), json))
}

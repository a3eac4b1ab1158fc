//! `host selftest`

mod network;
mod speed;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use host_abi::{Agreement, Compute, Device, Numerics, Request};
use rayon::prelude::*;
use serde_json::json;

use self::network::Network;
use self::speed::{Form, Race};
use crate::checks::{Check, Demo};
use crate::device::{self, Machine};
use crate::error::Exit;
use crate::run::{self, Planned, Session};
use crate::scratch::Scratch;
use crate::sources;
use crate::terminal::{Answer, columns, duration};

const REPLAY_SECONDS: u32 = 5;
/// Each takes most of a gigabyte of a card before its first tensor.
const MOST_WORKERS: usize = 16;

#[derive(Debug, Args)]
pub struct Options {
    /// Names or recipe paths [default: all built-in solutions]
    solutions: Vec<String>,
    /// Time this beside PyTorch, as in resnet18:64x3x224x224 (repeatable) [default: two on a card]
    #[arg(long = "time", value_name = "BACKBONE:NxCxHxW")]
    networks: Vec<Network>,
    /// The forms of PyTorch to time
    #[arg(long = "peer", value_delimiter = ',', default_value = "tuned,compiled")]
    forms: Vec<Form>,
    /// A Python that has PyTorch and timm
    #[arg(long, value_name = "FILE", default_value = "python3")]
    python: PathBuf,
    /// Seconds from the start after which the remaining timings are left out; checks never are
    #[arg(long, value_name = "SECONDS", default_value = "470")]
    budget: u32,
    #[command(flatten)]
    machine: Machine,
}

pub fn selftest(mut options: Options) -> Result<Answer> {
    let began = Instant::now();
    if options.solutions.is_empty() {
        options.solutions.extend(sources::recipes()?.into_keys());
    }
    // First, so that a bad recipe or device is an error before the long work starts.
    let probe = |solution: &String| {
        in_session(solution, &options.machine, |it| Ok((it.compute.clone(), it.probe()?)))
    };
    let probed: Vec<(Compute, Numerics)> =
        options.solutions.par_iter().map(probe).collect::<Result<_>>()?;
    let (compute, numerics) = &probed[0];
    if options.networks.is_empty() && compute.device != Device::Cpu {
        options.networks = Network::usual();
    }

    let deadline = began + Duration::from_secs(options.budget.into());
    let race = Race::prepare(&options, compute, numerics, deadline)?;
    let checks = check_all(&options, compute)?;
    let timings = race.run();

    let (mut lines, mut listed) = (Vec::new(), Vec::new());
    for (solution, checks) in options.solutions.iter().zip(&checks) {
        for Check { passed, detail } in checks {
            lines.push(format!("{solution}\t{}\t{detail}", if *passed { "ok" } else { "FAILED" }));
            listed.push(json!({ "solution": solution, "passed": passed, "detail": detail }));
        }
    }
    let passed = checks.iter().flatten().all(|check| check.passed) && !timings.host_failed();
    let (time, table) = (began.elapsed(), timings.table());
    let text = format!("{}{table}\nIt took {} on {numerics}.\n", columns(lines), duration(time));
    let json = json!({
        "checks": listed, "speed": timings, "numerics": numerics, "seconds": time.as_secs(),
    });
    Ok(Answer::new(text, json).with_exit(if passed { Exit::Done } else { Exit::Failed }))
}

/// A demo's task on a card spends its time on one core, starting CUDA, so many run side by side.
fn check_all(options: &Options, compute: &Compute) -> Result<Vec<Vec<Check>>> {
    let Options { solutions, machine, .. } = options;
    let workers = (device::cores() / compute.threads).clamp(1, MOST_WORKERS);
    let jobs = [format!("--jobs={}", (workers / solutions.len()).clamp(1, 2))];
    let is_fast = compute.tries_fast_paths();
    let check = |solution: &String| {
        tracing::info!("checking {solution}");
        let (mut checks, agreements) = rayon::join(
            || check_demo(solution, Demo::run(solution, &jobs, machine), is_fast),
            || agreements(solution, machine),
        );
        checks.extend(agreements.unwrap_or_else(|why| vec![Check::of(Err(why))]));
        checks
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).build()?;
    Ok(pool.install(|| solutions.par_iter().map(check).collect()))
}

fn check_demo(solution: &str, demo: Result<Demo>, is_fast: bool) -> Vec<Check> {
    let demo = match demo {
        Ok(demo) => demo,
        Err(why) => return vec![Check::of(Err(why))],
    };
    let checks: [&(dyn Fn() -> Check + Sync); 5] = [
        &|| Check::new(true, format!("the demo scored {}", demo.answer["score"]["value"])),
        &|| demo.repeats(),
        &|| demo.takes_fast_paths(is_fast),
        &|| demo.resumes(),
        &|| demo.replays(REPLAY_SECONDS),
    ];
    let tell = |check: &Check| tracing::info!("{solution}: {}", check.detail);
    checks.par_iter().map(|check| check()).inspect(tell).collect()
}

fn agreements(solution: &str, machine: &Machine) -> Result<Vec<Check>> {
    let agreements: Vec<Agreement> = in_session(solution, machine, |session| {
        let (recipe, compute) = (session.recipe.for_plugin(), session.compute.clone());
        session.ask("compare", Request::Compare { recipe, compute })
    })?;
    let check = |Agreement { member, precision, outputs, gradients }| {
        let (most_outputs, most_gradients) = tolerance(&precision);
        let detail = format!(
            "{member} in {precision} against the CPU in float32: outputs off by {outputs:.1e} \
             (limit {most_outputs}), gradients by {gradients:.1e} (limit {most_gradients})"
        );
        Check::new(outputs <= most_outputs && gradients <= most_gradients, detail)
    };
    Ok(agreements.into_iter().map(check).collect())
}

/// The largest relative errors of outputs and of gradients that count as agreement.
fn tolerance(precision: &str) -> (f64, f64) {
    if precision == "float32" { (1e-4, 1e-2) } else { (0.1, 0.5) }
}

/// With the solution's demo planned, in a root that is then thrown away.
fn in_session<T>(
    solution: &str,
    machine: &Machine,
    work: impl FnOnce(&Session<'_>) -> Result<T>,
) -> Result<T> {
    let mut options = run::Options { machine: machine.clone(), ..Default::default() };
    solution.clone_into(&mut options.solution.name);
    options.solution.demo = true;
    let scratch = Scratch::small()?;
    work(&Planned::new(&scratch.root, &options)?.session)
}

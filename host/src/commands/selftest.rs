//! `host selftest`

use anyhow::Result;
use host_abi::{Agreement, Request};
use serde_json::json;

use crate::cli::{self, Machine};
use crate::error::Exit;
use crate::root::Root;
use crate::run::Planned;
use crate::setup::sources;
use crate::terminal::{Answer, columns};

/// The largest relative errors of outputs and of gradients that count as agreement.
fn tolerance(precision: &str) -> (f64, f64) {
    if precision == "float32" { (1e-4, 1e-2) } else { (0.1, 0.5) }
}

pub fn selftest(mut solutions: Vec<String>, machine: &Machine) -> Result<Answer> {
    if solutions.is_empty() {
        solutions.extend(sources::recipes()?.into_keys());
    }
    let (mut lines, mut checks, mut exit) = (Vec::new(), Vec::new(), Exit::Done);
    for solution in &solutions {
        for (passed, detail) in check(solution, machine)? {
            let verdict = if passed { "ok" } else { "FAILED" };
            lines.push(format!("{solution}\t{verdict}\t{detail}"));
            checks.push(json!({ "solution": solution, "passed": passed, "detail": detail }));
            exit = if passed { exit } else { Exit::Failed };
        }
    }
    Ok(Answer::new(columns(lines), json!({ "checks": checks })).with_exit(exit))
}

fn check(solution: &str, machine: &Machine) -> Result<Vec<(bool, String)>> {
    let mut options = cli::Run { machine: machine.clone(), ..Default::default() };
    solution.clone_into(&mut options.solution.name);
    options.solution.demo = true;
    let scratch = tempfile::tempdir()?;
    let root = |name| Root::find(Some(&scratch.path().join(name)));
    let (first, second) = (root("first")?, root("second")?);

    let planned = Planned::new(&first, &options)?;
    let (recipe, compute) = (planned.session.recipe.for_plugin(), planned.session.compute.clone());
    let device = compute.model.clone();
    let agreements: Vec<Agreement> =
        planned.session.ask("compare", Request::Compare { recipe, compute })?;
    let first = planned.execute()?.run.entry.result;
    let second = Planned::new(&second, &options)?.execute()?.run.entry.result;

    let detail = format!("two demos on {device} gave {} and {}", first.short(), second.short());
    let mut checks = vec![(first == second, detail)];
    for Agreement { member, precision, outputs, gradients } in agreements {
        let (most_outputs, most_gradients) = tolerance(&precision);
        let detail = format!(
            "{member} in {precision} against the CPU in float32: outputs off by {outputs:.1e} \
             (limit {most_outputs}), gradients by {gradients:.1e} (limit {most_gradients})"
        );
        checks.push((outputs <= most_outputs && gradients <= most_gradients, detail));
    }
    Ok(checks)
}

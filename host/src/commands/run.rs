//! `host run`

use anyhow::Result;
use host_abi::Source;
use serde_json::json;

use super::summary;
use crate::root::Root;
use crate::run::{Options, Outcome, Planned, inputs};
use crate::scratch::Scratch;
use crate::terminal::{Answer, columns};

pub fn run(root: &Root, options: &Options) -> Result<Answer> {
    if options.dry_run {
        // A dry run leaves nothing behind.
        let scratch = Scratch::small()?;
        return Ok(describe_plan(&Planned::new(&scratch.root, options)?));
    }
    let Outcome { run, report, submission, oof, ran, cached } =
        Planned::new(root, options)?.execute()?;

    let mut lines = summary::lines(&run);
    lines.push(format!("tasks\t{ran} ran, {cached} cached"));
    lines.push(format!("submission\t{}", submission.display()));
    lines.extend(oof.iter().map(|oof| format!("out of fold\t{}", oof.display())));
    let mut json = summary::json(&run);
    json["scores"] = json!(report.scores);
    json["input_scores"] = json!(report.inputs);
    json["tasks"] = json!({ "ran": ran, "cached": cached });
    json["submission"] = json!(submission);
    json["oof"] = json!(oof);
    Ok(Answer::new(summary::scores(&report) + &columns(lines), json))
}

fn describe_plan(Planned { session, plan, supply, .. }: &Planned<'_>) -> Answer {
    let mut lines = vec!["TASK\tPRETRAINED WEIGHTS".to_owned()];
    for task in &plan.tasks {
        let weights = task.inputs.values().find_map(|source| match source {
            Source::Weights { name, .. } => Some(name.clone()),
            Source::Borrowed { loan, .. } => {
                Some(format!("{} of run {}", loan.artifact, loan.from))
            }
            _ => None,
        });
        lines.push(format!("{}\t{}", task.name, weights.as_deref().unwrap_or("-")));
    }
    let (members, tasks) = (&plan.members, plan.tasks.len());
    lines.push(format!("\n{tasks} tasks; members: {}", members.join(", ")));
    let missing = inputs::missing(plan, supply);
    if !missing.is_empty() {
        lines.push("\nMISSING INPUT\tGIVE --input NAME=PATH OR --without NAME".to_owned());
        lines.extend(missing.iter().map(|(name, about)| format!("{name}\t{about}")));
    }
    let tasks: Vec<_> = plan.tasks.iter().map(|task| &task.name).collect();
    let json = json!({
        "members": members,
        "plan": tasks,
        "missing_inputs": missing.keys().collect::<Vec<_>>(),
        "recipe": session.recipe.to_json(),
    });
    Answer::new(columns(lines), json)
}

//! `host plugin check`

use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::Args;
use fs_err as fs;
use host_abi::{ABI_VERSION, Plan};
use serde_json::json;

use crate::checks::{Check, Demo};
use crate::device::{Choice, Machine};
use crate::error::{Exit, bad_input};
use crate::recipe::Recipe;
use crate::run::{self, Planned, Session, Solution};
use crate::scratch::Scratch;
use crate::setup::libtorch::{Flavour, Libtorch};
use crate::setup::project::Project;
use crate::sources;
use crate::terminal::{Answer, columns};

const REPLAY_SECONDS: u32 = 5;

/// A check's name, and what most often makes it fail.
type Rule = (&'static str, &'static str);

const HANDSHAKE: Rule =
    ("handshake", "The crate must be a cdylib that calls `export_plugin!`, built by this host.");
const PLAN: Rule = (
    "plan",
    "Every profile must be valid, and one must be `demo`. Settings must serialize the same way \
     each time: use a BTreeMap, never a HashMap.",
);
const DEMO: Rule = (
    "demo",
    "`Data::demo` must write the layout that the plugin reads, and the `demo` profile must need no \
     download.",
);
const SUBMISSION: Rule = (
    "submission",
    "`Data::submit` must write the columns and the rows of the sample submission, in their order.",
);
const REPEAT: Rule = (
    "repeat",
    "Take every draw from the `Seed` or `Draws` that you are given: none from the clock, another \
     generator or libtorch's, and no order from a HashMap.",
);
const RESUME: Rule = (
    "resume",
    "A layer or a loss may keep nothing from step to step but tensors made by its `Scope`. The \
     demo's training must also last long enough to be interrupted.",
);
const REPLAY: Rule = (
    "replay",
    "A task's files must follow from its settings and inputs alone: read data only through \
     `Folder`, and keep no state in statics or files.",
);

#[derive(Debug, Args)]
pub struct Options {
    /// A plugin's folder, to check it with each recipe there; or one recipe, by name or path
    #[arg(value_name = "DIR|SOLUTION")]
    subject: String,
    /// Change a value of the demo's recipe (repeatable)
    #[arg(long = "set", value_name = "KEY=VALUE")]
    changes: Vec<String>,
    #[command(flatten)]
    machine: Machine,
}

pub fn check(options: &Options) -> Result<Answer> {
    let (solutions, plugin) = subjects(&options.subject)?;
    let (mut lines, mut checks, mut exit) = (Vec::new(), Vec::new(), Exit::Done);
    for solution in &solutions {
        // A recipe that cannot be read is no fault of the plugin's.
        let name = Recipe::load(solution, None, &[])?.name;
        let suite = Suite { solution, plugin: plugin.as_deref(), options };
        for ((check, advice), Check { passed, detail }) in suite.run() {
            let (verdict, advice) = if passed { ("ok", None) } else { ("FAILED", Some(advice)) };
            let mut cells = format!("{name}\t{check}\t{verdict}");
            for line in detail.lines().chain(advice) {
                lines.push(format!("{}\t{line}", std::mem::replace(&mut cells, "\t\t".into())));
            }
            checks.push(json!({
                "solution": name, "name": check, "passed": passed, "detail": detail, "advice": advice,
            }));
            exit = if passed { exit } else { Exit::Failed };
        }
    }
    Ok(Answer::new(columns(lines), json!({ "checks": checks })).with_exit(exit))
}

/// The recipes to check, and for a folder the change that makes them use its plugin.
fn subjects(subject: &str) -> Result<(Vec<String>, Option<String>)> {
    let (folder, built_in) = (Path::new(subject), sources::recipes()?);
    if built_in.contains_key(subject) || !folder.is_dir() {
        return Ok((vec![subject.to_owned()], None));
    }
    let project = Project::open(folder)?;
    let plugin_of = |text: &str| text.parse::<toml::Table>().map(|mut it| it.remove("plugin"));
    let mut solutions = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "toml")
            && plugin_of(&fs::read_to_string(&path)?) != Ok(None)
        {
            solutions.push(path.display().to_string());
        }
    }
    solutions.sort();
    if solutions.is_empty() {
        let uses_it = |text: &str| plugin_of(text) == Ok(Some(project.name.as_str().into()));
        solutions.extend(built_in.into_iter().filter(|(_, text)| uses_it(text)).map(|it| it.0));
    }
    if solutions.is_empty() {
        return Err(bad_input!("{subject} holds no recipe; add one, or give a recipe's path"));
    }
    let library = project.build(&Libtorch::find_or_fetch(Flavour::Cpu)?)?;
    let path = toml::Value::from(library.path.display().to_string());
    Ok((solutions, Some(format!("plugin={path}"))))
}

struct Suite<'a> {
    solution: &'a str,
    plugin: Option<&'a str>,
    options: &'a Options,
}

impl Suite<'_> {
    /// It ends at a failure that would fail all later checks too.
    fn run(&self) -> Vec<(Rule, Check)> {
        let mut found = Vec::new();
        let mut note = |rule: Rule, check: &dyn Fn() -> Check| {
            tracing::info!("checking {}: {}", self.solution, rule.0);
            found.push((rule, check()));
            found.last().is_some_and(|(_, check)| check.passed)
        };
        let passes = |attempt: Result<String>| Check::of(attempt.map(|it| Check::new(true, it)));
        if !note(HANDSHAKE, &|| passes(self.shakes_hands()))
            || !note(PLAN, &|| passes(self.plans()))
        {
            return found;
        }
        let changes = self.request(None, true).solution.changes;
        let changes: Vec<_> = changes.iter().map(|change| format!("--set={change}")).collect();
        match Demo::run(self.solution, &changes, &self.options.machine) {
            Ok(demo) => {
                note(DEMO, &|| Check::new(true, scored(&demo)));
                let submits = |plan: Plan| demo.submits(&plan.sample_submission);
                note(SUBMISSION, &|| Check::of(self.plan(None, true).map(submits)));
                if note(REPEAT, &|| demo.repeats()) {
                    note(RESUME, &|| demo.resumes());
                    note(REPLAY, &|| demo.replays(REPLAY_SECONDS));
                }
            }
            Err(why) => found.push((DEMO, Check::of(Err(why)))),
        }
        found
    }

    fn shakes_hands(&self) -> Result<String> {
        let scratch = Scratch::small()?;
        let recipe = self.request(None, false).recipe()?;
        let numerics =
            Session::open(&scratch.root, recipe, &self.options.machine, None)?.probe()?;
        Ok(format!("it has ABI {ABI_VERSION}, and ran a kernel with {}", numerics.instruction_set))
    }

    fn plans(&self) -> Result<String> {
        let profiles = Recipe::load(self.solution, None, &[])?.profiles;
        self.plan(None, false)?;
        for profile in profiles.iter().filter(|profile| *profile != "demo") {
            self.plan(Some(profile), false).with_context(|| format!("profile {profile}"))?;
        }
        let tasks = self.plan(None, true)?.tasks;
        ensure!(tasks == self.plan(None, true)?.tasks, "two plans of the demo differ");
        let (profiles, tasks) = (profiles.len(), tasks.len());
        Ok(format!(
            "the recipe and its {profiles} profiles have plans; the demo's has {tasks} tasks"
        ))
    }

    fn plan(&self, profile: Option<&str>, demo: bool) -> Result<Plan> {
        let (scratch, request) = (Scratch::small()?, self.request(profile, demo));
        Planned::new(&scratch.root, &request).map(|planned| planned.plan)
    }

    fn request(&self, profile: Option<&str>, demo: bool) -> run::Options {
        let own = self.options.changes.iter().filter(|_| demo).cloned();
        let solution = Solution {
            name: self.solution.to_owned(),
            demo,
            profile: profile.map(str::to_owned),
            changes: self.plugin.map(str::to_owned).into_iter().chain(own).collect(),
            ..Default::default()
        };
        // A plan is the same for every device.
        let machine = Machine { device: Choice::Cpu, ..self.options.machine.clone() };
        run::Options { solution, machine, dry_run: true, ..Default::default() }
    }
}

fn scored(demo: &Demo) -> String {
    let score = &demo.answer["score"];
    match score["metric"].as_str().zip(score["value"].as_f64()) {
        Some((metric, value)) => format!("it ran, and scored {metric} {value:.4}"),
        None => "it ran, and has no score".to_owned(),
    }
}

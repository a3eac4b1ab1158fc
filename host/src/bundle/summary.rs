//! The page that a competition's winner hands over: hardware, versions, timings and commands.

use std::fmt::Display;
use std::time::Duration;

use anyhow::Result;
use host_abi::Digest;

use crate::record::Record;
use crate::registry::{Entry, Run};
use crate::run::Options;
use crate::setup::libtorch;
use crate::sources;
use crate::terminal::{duration, printable};

const TRUST: &str = "Your installed plugin of this name does the work, here and in predicting. With \
    `--trust-plugin` the bundle's own does, which is native code with all your rights.\n\n";

pub fn of(run: &Run, record: &Record) -> Result<String> {
    let (entry, id) = (&run.entry, run.first_id());
    let mut facts = vec![
        format!("run: {id}"),
        format!("solution: {}", entry.title()),
        format!("result: {}", entry.result),
    ];
    facts.push(format!("held-out score: {}", entry.score_text()));
    facts.extend(entry.remarks().into_iter().map(|remark| format!("remark: {remark}")));

    let mut versions = vec![
        format!("host {}, libtorch {}", record.host, libtorch::VERSION),
        format!("plugin {}", entry.plugin),
    ];
    versions.push(format!("the whole recipe, as JSON: objects/{}", entry.recipe));
    versions
        .extend(entry.source.map(|source| format!("its source, a tar archive: objects/{source}")));
    versions.extend(
        record.weights.iter().map(|(name, digest)| format!("pretrained weights {name} {digest}")),
    );

    let timing = |(kind, (count, seconds))| {
        format!(
            "{kind} ({count}): {}",
            duration(Duration::try_from_secs_f64(seconds).unwrap_or_default())
        )
    };

    let hardware =
        record.numerics().into_iter().map(ToString::to_string).chain([record.machine.clone()]);
    let submission = record.digest_of(&record.products.submission)?;
    let seconds = record.seconds_by_kind();
    let import = |run: Digest| format!("host import BUNDLE_OF_{}", run.short());
    let predict =
        |run: Digest| format!("host predict {} --data DATA --out submission.csv", run.short());
    let (title, command, level) = match entry.predicts {
        Some(run) => ("To repeat", predict(run), "predictions"),
        None => ("To train", command(entry, record), "replay"),
    };
    let sections = [
        section("The run", "", facts),
        section("Hardware", "", hardware),
        section("Versions", "", versions),
        section("Timings", "The tasks' own times, added up.\n\n", seconds.into_iter().map(timing)),
        section(
            title,
            "DATA is the competition's folder, which is not in this bundle.\n\n",
            entry.lineage().map(import).chain([command]),
        ),
        section(
            "To predict",
            "DATA is a test folder, or any folder of images.\n\n",
            [
                entry.predicts.map_or_else(|| "host import BUNDLE".to_owned(), import),
                predict(entry.predicts.unwrap_or(id)),
            ],
        ),
        section(
            "To check",
            TRUST,
            [format!("host audit {} --level {level} --data DATA", id.short())],
        ),
        section("The submission", "", [format!("objects/{submission}")]),
    ];
    Ok(format!("# A run of host\n{}", sections.concat()))
}

/// The lines are an indented code block, so that no name in them is taken for markup.
fn section(title: &str, words: &str, lines: impl IntoIterator<Item = impl Display>) -> String {
    let line =
        |line: &dyn Display| format!("    {}\n", printable(&line.to_string()).replace('\n', " "));
    format!("\n## {title}\n\n{words}{}", lines.into_iter().map(|it| line(&it)).collect::<String>())
}

/// The command that makes the run again.
pub fn command(entry: &Entry, record: &Record) -> String {
    let threads =
        record.numerics().first().map(|numerics| format!(" --threads {}", numerics.threads));
    format!("host run {}{}", arguments(entry), threads.unwrap_or_default())
}

fn arguments(entry: &Entry) -> String {
    let Options { solution, seed, without, members, folds, .. } = Options::of(entry);
    let is_built_in = sources::recipes().is_ok_and(|all| all.contains_key(&solution.name));
    let name = if is_built_in { solution.name } else { format!("{}.toml", solution.name) };
    let data = if solution.demo { "--demo" } else { "--data DATA" };
    let inputs = entry.inputs.keys().filter(|_| !solution.demo).map(|name| format!("{name}=PATH"));
    let options = [
        ("--profile", Vec::from_iter(solution.profile)),
        ("--input", inputs.collect()),
        ("--without", without),
        ("--member", members),
        ("--fold", folds.iter().map(u32::to_string).collect()),
        ("--set", solution.changes),
        ("--seed", seed.iter().map(u64::to_string).collect()),
    ];
    let mut words = vec![quoted(&name), data.to_owned()];
    for (option, values) in options {
        words.extend(values.iter().map(|value| format!("{option} {}", quoted(value))));
    }
    words.join(" ")
}

/// As one word of a shell.
fn quoted(text: &str) -> String {
    if !text.is_empty()
        && text.chars().all(|letter| letter.is_alphanumeric() || "-_.=/".contains(letter))
    {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

//! `host doctor`

use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;

use crate::device::{self, Machine, cards};
use crate::error::Exit;
use crate::hub;
use crate::registry::Registry;
use crate::root::Root;
use crate::setup::library::Library;
use crate::setup::libtorch::{Flavour, Libtorch, VERSION};
use crate::setup::{self, lightgbm, plugins};
use crate::sources;
use crate::terminal::{Answer, columns};
use crate::worker::Workers;

/// Looks, and changes nothing. A lack is a problem only where a run would trip over it.
pub fn doctor(root: &Root) -> Result<Answer> {
    let found = Libtorch::find(Flavour::Cpu);
    let libtorch = found.as_ref().ok().cloned().flatten();
    let mut findings = vec![
        ("host".to_owned(), Ok(env!("CARGO_PKG_VERSION").to_owned())),
        ("processor".into(), Ok(format!("{}, {} cores", device::processor(), device::cores()))),
        ("cards".into(), describe_cards()),
        ("registry".into(), describe_registry(root)),
        ("cache".into(), setup::cache().map(|path| path.display().to_string())),
        ("weights".into(), hub::cache().map(|path| path.display().to_string())),
        (
            "libtorch".into(),
            found.map(|found| match found {
                Some(found) => format!("{VERSION} in {}", found.folder.display()),
                None => format!("absent; the first run fetches {VERSION}"),
            }),
        ),
        (
            "lightgbm".into(),
            lightgbm::find().map(|found| match found {
                Some(path) => path.display().to_string(),
                None => "absent; the first stack fetches it".to_owned(),
            }),
        ),
    ];
    let mut tools = Vec::new();
    if libtorch.is_none() {
        tools.push("python3 -m pip".to_owned());
    }
    let mut must_build = false;
    for name in sources::plugins()? {
        let library = plugins::find(&name)?;
        must_build |= library.is_none();
        findings.push((
            format!("plugin {name}"),
            match (library, &libtorch) {
                (None, _) => Ok("not built; its first run builds it".to_owned()),
                (Some(library), None) => Ok(library.path.display().to_string()),
                (Some(library), Some(libtorch)) => try_plugin(&library, libtorch),
            },
        ));
    }
    if must_build {
        tools.extend(["cargo".to_owned(), setup::variable("CXX").unwrap_or("c++".into())]);
    }
    findings.extend(tools.into_iter().map(|tool| (tool.clone(), version_of(&tool))));

    let (mut lines, mut checks, mut exit) = (Vec::new(), Vec::new(), Exit::Done);
    for (name, finding) in findings {
        let (ok, detail) = (finding.is_ok(), finding.unwrap_or_else(|why| format!("{why:#}")));
        lines.push(format!("{name}\t{}\t{detail}", if ok { "ok" } else { "PROBLEM" }));
        checks.push(json!({ "name": name, "ok": ok, "detail": detail }));
        exit = if ok { exit } else { Exit::Failed };
    }
    Ok(Answer::new(columns(lines), json!({ "checks": checks })).with_exit(exit))
}

fn describe_cards() -> Result<String> {
    let cards = match cards::visible() {
        Ok(cards) => cards,
        Err(why) => return Ok(format!("none, so runs use the CPU: {why}")),
    };
    let names: Vec<_> = cards.iter().map(|card| format!("{}: {card}", card.id)).collect();
    let names = names.join("; ");
    Ok(match Libtorch::find_for_card(&cards[0]).context(names.clone())? {
        Some(libtorch) => format!("{names}; with {}", libtorch.folder.display()),
        None => format!("{names}; the first run fetches the CUDA libraries"),
    })
}

fn describe_registry(root: &Root) -> Result<String> {
    let registry = Registry::read(root)?;
    if let Some(damage) = registry.damage.first() {
        anyhow::bail!("{damage}; see `host audit --all`");
    }
    Ok(format!("{} runs in {}", registry.runs.len(), root.folder.display()))
}

fn try_plugin(library: &Library, libtorch: &Libtorch) -> Result<String> {
    let compute = device::on_cpu(&Machine::default());
    let workers =
        Workers::on_cpu(libtorch.library(Flavour::Cpu), library.path.clone(), compute.threads);
    let path = library.path.display();
    let numerics = workers.probe(&compute).with_context(|| path.to_string())?;
    Ok(format!("{path} ran a kernel with {}", numerics.instruction_set))
}

fn version_of(tool: &str) -> Result<String> {
    let mut words = tool.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    let output = command.args(words).arg("--version").output().ok();
    let output = output.filter(|output| output.status.success());
    let text = output.context("the first run needs it; install it")?.stdout;
    Ok(String::from_utf8_lossy(&text).lines().next().unwrap_or_default().to_owned())
}

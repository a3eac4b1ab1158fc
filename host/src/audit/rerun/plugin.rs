//! Which code an audit runs: the stored plugin, one rebuilt from its source, or a stand-in.

use anyhow::Result;
use host_abi::Digest;

use crate::audit::{Finding, Options, Verdict};
use crate::error::bad_input;
use crate::recipe::Recipe;
use crate::record::Record;
use crate::registry::Entry;
use crate::root::Root;
use crate::setup::library::Library;
use crate::setup::libtorch::{Flavour, Libtorch};
use crate::setup::{plugins, trust};
use crate::sources;

pub struct Choice {
    /// Says what runs, and why.
    pub finding: Finding,
    /// Whether it is the code that the run claims, so that other bits are the run's fault.
    pub is_the_runs: bool,
}

impl Choice {
    /// The verdict on a difference that no numerics explain.
    pub fn blame(&self) -> Verdict {
        if self.is_the_runs { Verdict::Mismatch } else { Verdict::Unchecked }
    }
}

/// The inner error says why there is nothing to run.
pub fn choose(
    entry: &Entry,
    record: &Record,
    recipe: &Recipe,
    root: &Root,
    options: &Options,
) -> Result<Result<(Choice, Library), String>> {
    let trusts = |code| options.evidence.trust_plugin || trust::is_granted(root, code);
    let says =
        |detail: String, is_the_runs| Choice { finding: (Verdict::Match, detail), is_the_runs };
    if options.rebuild {
        return rebuild(entry, record, recipe, root, trusts);
    }
    let why = match trust::stored_plugin(entry, root, options.evidence.trust_plugin) {
        Ok(library) => return Ok(Ok((says("the stored plugin runs".to_owned(), true), library))),
        Err(why) => why,
    };
    let Some(library) = trust::stand_in(&recipe.plugin)? else {
        return Ok(Err(format!("the stored plugin {why}, and none is installed to stand in")));
    };
    let is_same = Digest::of_file(&library.path)? == entry.plugin;
    let likeness = if is_same { "has the same bytes" } else { "is another build" };
    Ok(Ok((
        says(
            format!("the stored plugin {why}, so the installed one stands in; it {likeness}"),
            is_same,
        ),
        library,
    )))
}

fn rebuild(
    entry: &Entry,
    record: &Record,
    recipe: &Recipe,
    root: &Root,
    trusts: impl Fn(Digest) -> bool,
) -> Result<Result<(Choice, Library), String>> {
    let Some((source, Ok(archive))) = entry.source.map(|source| (source, root.store.get(source)))
    else {
        return Ok(Err("--rebuild: the run has no source of its plugin".to_owned()));
    };
    if archive != sources::ARCHIVE && !trusts(source) {
        let file = root.store.object(source);
        return Err(bad_input!(
            "--rebuild would compile and run the source in the tar archive {}; read it, then add --trust-plugin",
            file.display()
        ));
    }
    let library =
        plugins::build(&recipe.plugin, &archive, &Libtorch::find_or_fetch(Flavour::Cpu)?)?;
    let finding = if Digest::of_file(&library.path)? == entry.plugin {
        (Verdict::Match, "the recorded source compiles to the recorded plugin, to the bit")
    } else if library.toolchain() == record.toolchain {
        (
            Verdict::Mismatch,
            "the plugin is not what its recorded source compiles to, with the same toolchain",
        )
    } else {
        (
            Verdict::Match,
            "a plugin compiled from the recorded source runs; the toolchain is another, so the bytes are not compared",
        )
    };
    Ok(Ok((Choice { finding: (finding.0, finding.1.to_owned()), is_the_runs: true }, library)))
}

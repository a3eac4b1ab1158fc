//! `host export` and `host import`.

use std::fs;
use std::process::Command;

use host_testing::succeed;

use crate::leaves::{self, TINY};
use crate::support::{Desk, built, text};

fn tar(desk: &Desk, arguments: &[&str]) -> String {
    succeed(Command::new("tar").args(arguments).current_dir(desk.path("")))
}

#[test]
fn a_bundle_has_a_summary_and_no_image_and_its_import_cites_the_run() {
    let desk = leaves::desk();
    desk.run(TINY);
    let run = desk.run(&format!("{TINY} --set views=[{{flip='both'}}]"));
    desk.host("export latest --out tiny.toml").ends(2, &["exists and is no bundle"]);
    desk.host("export latest --out run.tar").ends(0, &[]);
    let image = host_abi::Digest::of_file(&desk.path("leaves/train_images/0.jpg")).unwrap();
    assert!(!tar(&desk, &["-tf", "run.tar"]).contains(&image.to_string()));
    let summary = tar(&desk, &["-xOf", "run.tar", "SUMMARY.md"]);
    for words in [
        "## Hardware",
        "1 threads",
        "libtorch 2.11.0",
        "    train (2): ",
        r"host run tiny.toml --data DATA --set 'views=[{flip='\''both'\''}]' --threads 1",
    ] {
        assert!(summary.contains(words), "no `{words}` in:\n{summary}");
    }

    let own = desk.run(&format!("{TINY} --root auditor --fold 0"));
    desk.host("export latest --root auditor --out run.tar")
        .ends(2, &["no bundle of a run in this"]);
    let imported = desk.json("import run.tar --root auditor");
    assert_eq!(
        [&imported["imported"], &imported["parents"][0], &imported["result"]],
        [run.id(), own.id(), run.result()]
    );
    assert_eq!(desk.json("import run.tar --root auditor")["run"], imported["run"]);
    desk.host(&format!("audit {} --root auditor --data leaves", run.id()))
        .ends(0, &["imported entry"]);
    desk.host(&format!("export {} --root auditor --out again.tar", text(&imported["run"])))
        .ends(0, &[]);
    assert_eq!(desk.json("import again.tar")["run"], run.id());
}

#[test]
fn a_plugin_from_a_bundle_runs_only_when_it_is_trusted() {
    let desk = leaves::desk();
    desk.write(
        "theirs/libcassava.so",
        [fs::read(built("libcassava.so")).unwrap(), vec![0]].concat(),
    );
    for (plugin, code, words) in [
        ("cassava", 0, "the installed one stands in"),
        ("theirs/libcassava.so", 3, "none is installed"),
    ] {
        desk.host_with(
            &format!("run {TINY} --threads 1 --set plugin={plugin}"),
            "HOST_PLUGINS",
            desk.path("theirs"),
        )
        .ends(0, &[]);
        desk.host("export latest --out run.tar").ends(0, &[]);
        desk.host("import run.tar --root auditor").ends(0, &[]);
        let audit = "audit latest --root auditor --data leaves --level predictions";
        desk.host(audit).ends(code, &["is not trusted", words]);
        desk.host(&format!("{audit} --trust-plugin")).ends(0, &["the stored plugin runs"]);
    }
}

#[test]
fn a_bundle_that_is_not_whole_is_refused_before_anything_is_written() {
    let desk = leaves::desk();
    desk.run(TINY);
    desk.host("export latest --out run.tar").ends(0, &[]);
    let whole = fs::read(desk.path("run.tar")).unwrap();
    let refused = |words: &[&str]| {
        desk.host("import bad.tar --root auditor")
            .ends(2, &["bad.tar is not a whole bundle"])
            .ends(2, words);
        assert!(!desk.path("auditor").exists());
    };
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for (content, words) in [
        (&flipped[..], &["was changed"][..]),
        (&whole[..whole.len() / 2], &[]),
        (b"entry.toml", &[]),
    ] {
        desk.write("bad.tar", content);
        refused(words);
    }

    desk.link("link", &desk.path("tiny.toml"));
    for (added, words) in [
        (&["link"][..], "not a plain file"),
        (&["--transform=s,^,../,", "-P", "tiny.toml"], "has no place"),
    ] {
        desk.write("bad.tar", &whole);
        tar(&desk, &[&["-rf", "bad.tar"], added].concat());
        refused(&[words]);
    }
    let last = whole.chunks(512).rposition(|block| block.starts_with(b"objects/")).unwrap();
    desk.write("bad.tar", &whole[..last * 512]);
    refused(&["it lacks submission/submission.csv"]);
}

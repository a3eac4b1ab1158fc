//! Many runs in one store, and `host gc`.

use std::fs;
use std::process::Stdio;

use crate::leaves::{self, DIVERGING, TINY};

#[test]
fn sixteen_runs_at_once_land_in_one_registry_while_gc_looks_on() {
    let desk = leaves::desk();
    let start = |number| {
        let mut run =
            desk.command(&format!("run {TINY} --fold 0 --threads 1 --seed {}", number % 4));
        run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let runs: Vec<_> = (0..16).map(start).collect();
    for mut run in runs {
        desk.host("gc --unfinished").ends(0, &[]);
        assert!(run.wait().unwrap().success());
    }
    desk.host("audit --all").ends(0, &["the registry's 16 ids"]);
}

#[test]
fn gc_removes_only_what_no_entry_and_no_unfinished_run_needs() {
    let desk = leaves::desk();
    desk.host("gc").ends(0, &["has no store"]);
    assert!(!desk.path("host-store").exists());
    let first = desk.run(TINY);
    let registry = desk.read("registry.toml");
    let on_another_branch = desk.run(&format!("{TINY} --seed 2"));
    desk.write("registry.toml", registry);
    let last_diverges = DIVERGING.replace("--set ", "--set members.b.");
    let doomed = format!("run {TINY} --profile two --seed 3 --threads 1 {last_diverges}");
    desk.host(&doomed).ends(4, &["] train/a/fold-1 took"]);
    desk.write("host-store/objects/00/stray", "garbage");
    let foreign = "host-store/tensorboard/other-0123456789ab/events.out.tfevents.1";
    desk.write(foreign, "the curves of another store");
    let curves =
        || fs::read_dir(desk.path("host-store/tensorboard/tiny.two/a")).map(Iterator::count).ok();

    assert!(
        desk.json("gc --dry-run")["files"].as_u64() > Some(0)
            && desk.path("host-store/objects/00/stray").exists()
    );
    desk.host("gc").ends(0, &["Removed"]);
    assert!(!desk.path("host-store/objects/00/stray").exists());
    assert!(!desk.host(&doomed).log.contains("] train/a"));
    desk.host("gc --unfinished --dry-run").ends(0, &[]);
    assert_eq!(curves(), Some(2));
    desk.host("gc --unfinished").ends(0, &[]);
    assert_eq!(curves(), None);
    let recorded = fs::read_dir(desk.path("host-store/tensorboard/tiny/a")).unwrap();
    assert!(recorded.count() == 4 && desk.path(foreign).exists());
    desk.host(&doomed).ends(4, &["] train/a/fold-1 took"]);
    assert!(
        [first, on_another_branch]
            .iter()
            .all(|run| run.artifacts.values().all(|path| path.exists()))
    );
    assert_eq!(desk.run(TINY).answer["tasks"]["ran"], 0);

    fs::remove_file(desk.run(TINY).path("outputs")).unwrap();
    desk.host("gc").ends(2, &["needs is unknown"]);
    desk.host("diff latest latest").ends(2, &["import its bundle"]);
    desk.edit("registry.toml", "\"tiny\"", "\"huge\"");
    desk.host("gc").ends(2, &["was edited"]);
}

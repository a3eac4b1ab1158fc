//! The audit's levels that run a plugin, on honest runs, and `host diff`.

use std::process::Command;

use crate::leaves::{self, EVERY_OPTION, TINY, leaf};
use crate::support::{Desk, Said, text};

/// The same command, on the first core that this process may use.
fn on_one_core(command: &Command) -> Command {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let cores = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap();
    let mut pinned = Command::new("taskset");
    pinned.args(["-c", cores.trim().split(['-', ',']).next().unwrap()]);
    crate::support::wrapped(pinned, command)
}

/// Retrains a demo in an empty root, from its bundle, with its data at another path, on one core.
#[track_caller]
pub fn from_a_bundle(desk: &Desk) {
    desk.host("export latest --out run.tar").ends(0, &[]);
    desk.host("import run.tar --root auditor").ends(0, &[]);
    desk.link("elsewhere", &desk.generated());
    let audit = desk.command(
        "audit latest --root auditor --level retrain --data elsewhere/data --trust-plugin",
    );
    Said::by(&mut on_one_core(&audit)).ends(0, &["the stored plugin runs", "(100.0%)"]);
}

#[test]
fn every_level_matches_with_the_recorded_threads_whatever_the_cores() {
    let desk = leaves::desk();
    let run = desk.run(&format!("{TINY} {EVERY_OPTION} --set checkpoints=3 --threads 2"));
    let kept = run.artifacts.keys().filter(|name| name.starts_with("train/a/fold-0/checkpoint-"));
    assert_eq!(kept.count(), 3);
    for level in ["predictions", "replay", "retrain"] {
        let checks = Said::by(&mut on_one_core(
            &desk.command(&format!("audit latest --level {level} --json")),
        ))
        .json();
        let last = checks["checks"].as_array().unwrap().last().unwrap();
        assert_eq!(last["level"], level);
        assert!(
            level == "predictions" || text(&last["detail"]).starts_with("42 of 42 steps"),
            "{last}"
        );
    }
    // Even with no time, one stretch is replayed, and it is one that ends on published weights.
    desk.host("audit latest --level replay --budget 0")
        .ends(0, &["3 of 42 steps (7.1%)", "1 of 2 trainings"]);
}

#[test]
fn other_numerics_are_named_and_never_called_a_mismatch() {
    let desk = leaves::desk();
    desk.run(&format!("{TINY} --set size=64 --set batch=10"));
    desk.host("audit latest --level replay --threads 2")
        .ends(3, &["close", "other numerics (threads: 2 against 1)"]);
}

#[test]
fn a_replay_without_its_data_is_unchecked_unless_the_data_is_generated() {
    let desk = leaves::desk();
    desk.run(TINY);
    desk.host_with("audit latest --level replay", "TMPDIR", desk.path("absent"))
        .ends(3, &["has no plan"]);
    desk.host("audit latest --input typo=leaves").ends(2, &["no audited run has"]);
    std::fs::remove_dir_all(desk.path("leaves")).unwrap();
    desk.host("audit latest --level replay").ends(3, &["--data", "nothing is run again"]);

    desk.run("bengali --demo --set stages.cycles.epochs=1");
    std::fs::remove_dir_all(desk.path("host-store/demo")).unwrap();
    desk.host("audit latest --level replay").ends(0, &["(100.0%)"]);
}

#[test]
fn copies_across_folds_and_in_the_test_set_are_findings_and_no_verdict() {
    let desk = leaves::desk();
    assert_eq!(
        desk.json(&format!("audit {}", desk.run(TINY).id()))["findings"],
        serde_json::json!([])
    );
    for number in [5, 10, 15, 20, 25] {
        desk.write(
            &format!("leaves/train_images/{number}.jpg"),
            leaf(0, 2).encode_jpeg(50 + number),
        );
    }
    desk.write("leaves/test_images/007.PNG", leaf(3, 3).encode_png());
    desk.run(TINY);
    desk.host("audit latest").ends(
        0,
        &["finding", "in another fold or an input: train 0.jpg = train", "test 007 = train 3.jpg"],
    );
}

#[test]
fn a_diff_names_the_change_and_the_first_step_that_it_reaches() {
    let desk = leaves::desk();
    let first = desk.run(TINY);
    let diff = |options: &str| {
        desk.host(&format!("diff {} {}", first.id(), desk.run(&format!("{TINY} {options}")).id()))
    };
    diff("--jobs 2").ends(0, &["the same, to the bit"]);
    diff("--set optimizer.decay=0.5").ends(
        0,
        &[
            "members.a.optimizer.decay: null against 0.5",
            "train/a/fold-0/steps.csv: at step 2, `loss`",
        ],
    );
    diff("--threads 2").ends(0, &["threads: 1 against 2"]);
    desk.write("leaves/train_images/3.jpg", leaf(3, 1).encode_jpeg(80));
    diff("").ends(0, &["train_images/3.jpg"]);
}

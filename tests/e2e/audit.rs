//! `host audit` at the levels `files` and `scores`.

use std::fs;
use std::path::Path;
use std::process::Command;

use host_testing::{python, succeed, workspace};

use crate::leaves::{self, TINY};
use crate::support::Said;

fn with_a_flipped_bit(file: &Path, check: impl FnOnce()) {
    let original = fs::read(file).unwrap();
    let mut flipped = original.clone();
    *flipped.last_mut().unwrap() ^= 1;
    fs::write(file, flipped).unwrap();
    check();
    fs::write(file, original).unwrap();
}

#[test]
fn an_honest_run_matches_with_no_libtorch_python_or_plugin_in_reach() {
    let desk = leaves::desk();
    desk.run(TINY);
    let mut bare = desk.command("audit latest --json");
    let checks =
        Said::by(bare.env_clear().env("HOME", desk.path("nobody"))).json()["checks"].clone();
    let checks = checks.as_array().unwrap();
    assert!(checks.iter().all(|check| check["verdict"] == "match"));
    assert!(checks.iter().any(|check| check["level"] == "scores"));
}

#[test]
fn a_flipped_bit_in_any_artifact_or_data_file_is_named() {
    let desk = leaves::desk();
    let run = desk.run(TINY);
    assert!(run.artifacts.len() > 20);
    for (name, path) in &run.artifacts {
        let file = path.file_name().unwrap().to_str().unwrap();
        let is_shared = run.artifacts.values().filter(|other| *other == path).count() > 1;
        with_a_flipped_bit(path, || {
            desk.host("audit latest --level files").ends(1, &[if is_shared { file } else { name }]);
        });
    }
    for name in ["train.csv", "train_images/39.jpg", "test_images/1e5.PNG"] {
        with_a_flipped_bit(&desk.path("leaves").join(name), || {
            desk.host("audit latest").ends(1, &[name]);
        });
    }
    with_a_flipped_bit(run.answer["submission"].as_str().unwrap().as_ref(), || {
        desk.host("audit latest").ends(1, &["the copy of submission"]);
    });
    desk.host("audit latest").ends(0, &[]);
}

#[test]
fn an_edited_or_removed_entry_is_named() {
    let desk = leaves::desk();
    let (first, second) = (desk.run(TINY), desk.run(&format!("{TINY} --fold 0")));
    let honest = desk.read("registry.toml");
    desk.edit("registry.toml", "\"tiny\"", "\"huge\"");
    desk.host("audit --all").ends(1, &[&first.id()[..12], "edited"]);

    let without_first: Vec<_> =
        honest.lines().filter(|line| !line.starts_with(first.id())).collect();
    desk.write("registry.toml", without_first.join("\n"));
    desk.host(&format!("audit {}", second.id())).ends(1, &[&first.id()[..12]]);

    desk.write("registry.toml", honest.replace('\n', "\r\n"));
    desk.host("audit --all").ends(0, &[]);
}

#[test]
fn what_is_absent_is_unchecked_and_never_a_match() {
    let desk = leaves::desk();
    desk.host("audit --all").ends(3, &["no run"]);
    let run = desk.run(TINY);
    fs::rename(desk.path("leaves"), desk.path("moved")).unwrap();
    desk.host("audit latest").ends(3, &["unchecked", "--data"]);
    desk.host("audit latest --data moved").ends(0, &[]);
    fs::remove_file(run.path("ensemble/oof.csv")).unwrap();
    desk.host("audit latest --data moved").ends(3, &["ensemble/oof.csv"]);
}

#[test]
fn two_branches_that_each_add_a_run_merge_by_themselves() {
    let desk = leaves::desk();
    let git = |line: &str| {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"];
        succeed(Command::new("git").args(identity).args(line.split(' ')).current_dir(desk.path("")))
    };
    let commit_a_run = |options: &str| {
        desk.run(&format!("{TINY} {options}"));
        git("add registry.toml .gitattributes");
        git("commit -m run");
    };
    git("init -b main");
    commit_a_run("");
    git("checkout -b other");
    commit_a_run("--fold 0");
    git("checkout main");
    commit_a_run("--fold 1");
    git("merge other -m merge");
    assert_eq!(desk.run(TINY).answer["parents"].as_array().unwrap().len(), 2);
    desk.host("audit --all").ends(0, &["the registry's 4 ids"]);

    let checker = || {
        python()
            .arg(workspace().join("scripts/verify_registry.py"))
            .arg(desk.path("registry.toml"))
            .output()
            .unwrap()
    };
    assert_eq!(checker().stdout, b"4 entries verified\n");
    desk.edit("registry.toml", "folds = [1]", "folds = [0]");
    assert_eq!(checker().status.code(), Some(1));
}

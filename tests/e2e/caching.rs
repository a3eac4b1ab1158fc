//! A finished task never runs again, and a change reruns only what depends on it.

use std::fs;

use crate::leaves::{self, TINY, leaf};
use crate::support::built;

const NONE: [&str; 0] = [];

#[test]
fn an_unchanged_run_runs_no_task_even_from_a_moved_folder() {
    let desk = leaves::desk();
    let first = desk.run(TINY);
    fs::rename(desk.path("leaves"), desk.path("moved")).unwrap();
    let second = desk.run("tiny.toml --data moved --jobs 3");
    assert_eq!(
        second.answer["tasks"],
        serde_json::json!({ "ran": 0, "cached": first.answer["tasks"]["ran"] })
    );
    assert_eq!(second.result(), first.result());
    assert_eq!(second.answer["parents"][0], first.id());
}

#[test]
fn a_change_reruns_only_what_depends_on_it() {
    let desk = leaves::desk();
    let two = format!("{TINY} --profile two");
    assert_eq!(desk.run(&format!("{two} --member b --fold 1")).ran("train"), ["train/b/fold-1"]);
    assert_eq!(desk.run(&two).ran("train"), ["train/a/fold-0", "train/a/fold-1", "train/b/fold-0"]);

    let one_member = desk.run(&format!("{two} --set members.b.batch=5"));
    assert_eq!(one_member.ran("train"), ["train/b/fold-0", "train/b/fold-1"]);
    assert_eq!(one_member.ran("predict/a"), NONE);
    assert_eq!(desk.run(&format!("{two} --set views=[{{flip='both'}}]")).ran("train"), NONE);
    assert_eq!(
        desk.run(&format!("{two} --set ensemble.blend.name=vote")).ran(""),
        ["ensemble", "submission"]
    );

    desk.write("leaves/test_images/007.PNG", leaf(103, 1).encode_png());
    let other_test_image = desk.run(&two);
    assert_eq!(other_test_image.ran("predict").len(), 4);
    assert_eq!([other_test_image.ran("train"), other_test_image.ran("ensemble")], [NONE; 2]);
}

#[test]
fn a_damaged_artifact_is_made_again() {
    let desk = leaves::desk();
    let first = desk.run(TINY);
    fs::write(first.path("train/a/fold-1/weights.safetensors"), "damaged").unwrap();
    let second = desk.run(TINY);
    assert_eq!((second.ran(""), second.result()), (vec!["train/a/fold-1"], first.result()));
    desk.host("audit --all").ends(0, &[]);
}

#[test]
fn reuse_takes_over_unchanged_members_from_another_build_and_says_so() {
    let desk = leaves::desk();
    let two = format!("{TINY} --profile two");
    let first = desk.run(&two);
    desk.write("rebuilt.so", [fs::read(built("libcassava.so")).unwrap(), vec![0]].concat());

    let rebuilt = format!("{two} --set plugin=./rebuilt.so");
    let second = desk.run(&format!("{rebuilt} --set members.b.batch=5 --reuse latest --threads 2"));
    assert_eq!(second.ran("train"), ["train/b/fold-0", "train/b/fold-1"]);
    assert_eq!(second.answer["reuses"], first.id());
    assert_eq!(second.path(&format!("plugin of {}", &first.id()[..12])), first.path("plugin"));
    desk.host("runs").ends(0, &[&format!("--reuse {}", &first.id()[..12])]);
    desk.host("audit latest --level replay").ends(0, &[]);

    let on_its_own = desk.run(&format!("{rebuilt} --member a"));
    assert_eq!(on_its_own.ran("train").len(), 2);
    assert!(on_its_own.answer["reuses"].is_null());
}

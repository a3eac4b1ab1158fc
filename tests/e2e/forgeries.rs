//! Forgeries whose hashes are all consistent, and the level that catches each.

use std::fs;

use host_abi::Digest;

use crate::leaves::{self, TINY};
use crate::support::{Desk, Run};

const TRAINING: &str = "train/a/fold-0";

/// Changes the last entry, and gives it the id that goes with its new text.
pub fn forge_entry(desk: &Desk, change: impl FnOnce(&str) -> String) {
    let registry = desk.read("registry.toml");
    let (before, line) = registry.trim_end().rsplit_once('\n').unwrap();
    let table = change(line.split_once(" = ").unwrap().1);
    desk.write("registry.toml", format!("{before}\n{} = {table}\n", Digest::of(&table)));
}

/// Stores some content, and returns its digest.
pub fn plant(desk: &Desk, content: impl AsRef<[u8]>) -> String {
    let digest = Digest::of(&content).to_string();
    desk.write(&format!("host-store/objects/{}/{digest}", &digest[..2]), content);
    digest
}

pub fn digest(run: &Run, artifact: &str) -> String {
    Digest::of_file(run.path(artifact)).unwrap().to_string()
}

/// Swaps a file in the cache of finished tasks. The next run then builds a consistent record on it.
pub fn swap(desk: &Desk, run: &Run, artifact: &str, content: impl AsRef<[u8]>) {
    let (task, file) = artifact.rsplit_once('/').unwrap();
    let record: serde_json::Value = serde_json::from_str(&desk.read(run.path("outputs"))).unwrap();
    let task = record["tasks"].as_array().unwrap().iter().find(|it| it["name"] == task).unwrap();
    let note = format!("host-store/tasks/{}.json", task["key"].as_str().unwrap());
    desk.edit(
        &note,
        &format!("{file}\":\"{}", digest(run, artifact)),
        &format!("{file}\":\"{}", plant(desk, content)),
    );
}

/// The forgery passes `below` and fails at `level`.
#[track_caller]
fn caught(desk: &Desk, below: &str, level: &str, words: &[&str]) {
    desk.host(&format!("audit latest --level {below}")).ends(0, &[]);
    desk.host(&format!("audit latest --level {level}")).ends(1, words);
}

#[test]
fn a_better_score_under_a_consistent_id_fails_at_the_level_of_scores() {
    let desk = leaves::desk();
    let run = desk.run(TINY);
    forge_entry(&desk, |table| {
        table.replace(&format!("score = {:?}", run.score()), "score = 0.99")
    });
    desk.host("audit latest --level files").ends(0, &[]);
    desk.host("audit latest").ends(1, &["the entry says accuracy 0.99"]);
}

#[test]
fn a_run_on_other_labels_fails_against_the_data_that_it_claims() {
    let desk = leaves::desk();
    let (honest, sheet) = (desk.run(TINY), desk.read("leaves/train.csv"));
    desk.edit("leaves/train.csv", "\n7.jpg,2", "\n7.jpg,3");
    let other = desk.run(TINY);
    desk.write("leaves/train.csv", sheet);
    forge_entry(&desk, |table| table.replace(&digest(&other, "data"), &digest(&honest, "data")));
    desk.host("audit latest").ends(1, &["labels 7.jpg 3, and train.csv says 2"]);

    // Another competition's folder is the auditor's slip, and shows nothing about the run.
    desk.write("other/train.csv", "image_id,label\nx.jpg,0\n");
    desk.host("audit latest --data other").ends(3, &["other is not this run's data folder"]);
}

#[test]
fn an_edited_submission_fails_at_predictions() {
    let desk = leaves::desk();
    let honest = desk.run(TINY);
    let [[_, label], _] = &honest.rows("submission/submission.csv", ["image_id", "label"])[..]
    else {
        panic!("not two rows")
    };
    let other = (label.parse::<u32>().unwrap() + 1) % 5;
    let edited = desk
        .read(honest.path("submission/submission.csv"))
        .replace(&format!("1e5,{label}"), &format!("1e5,{other}"));
    swap(&desk, &honest, "submission/submission.csv", edited);
    desk.run(TINY);
    caught(&desk, "scores", "predictions", &["submission.csv", "at image_id 1e5, `label`"]);
}

#[test]
fn another_recipe_than_the_one_that_ran_fails_at_predictions() {
    let desk = leaves::desk();
    let run = desk.run(TINY);
    let claimed =
        plant(&desk, desk.read(run.path("recipe")).replace("\"epochs\": 2", "\"epochs\": 1"));
    forge_entry(&desk, |table| table.replace(&digest(&run, "recipe"), &claimed));
    caught(&desk, "scores", "predictions", &[TRAINING, "epochs` is 1 against 2"]);
}

#[test]
fn weights_swapped_after_honest_training_fail_at_replay() {
    let desk = leaves::desk();
    let (better, honest) =
        (desk.run(&format!("{TINY} --set stages.main.epochs=5")), desk.run(TINY));
    let weights = format!("{TRAINING}/weights.safetensors");
    swap(&desk, &honest, &weights, fs::read(better.path(&weights)).unwrap());
    desk.run(TINY);
    caught(
        &desk,
        "predictions",
        "replay",
        &[TRAINING, "weights.safetensors", "the tensor `bn1.bias`"],
    );
}

#[test]
fn a_network_trained_on_held_out_rows_fails_at_replay() {
    let desk = leaves::desk();
    let (leaky, honest) = (desk.run(&format!("{TINY} --set folds.seed=9")), desk.run(TINY));
    for file in
        ["weights.safetensors", "steps.csv", "epochs.csv"].map(|file| format!("{TRAINING}/{file}"))
    {
        swap(&desk, &honest, &file, fs::read(leaky.path(&file)).unwrap());
    }
    desk.run(TINY);
    caught(&desk, "predictions", "replay", &[TRAINING, "step 1 does not have the rows"]);

    // Now the list of rows owns up to it, and the host needs no plugin's word.
    swap(
        &desk,
        &honest,
        "rows/a/fold-0/rows.csv",
        fs::read(leaky.path("rows/a/fold-0/rows.csv")).unwrap(),
    );
    desk.run(TINY);
    caught(
        &desk,
        "scores",
        "replay",
        &["rows/a/fold-0/rows.csv trains on train", "which it is scored on"],
    );
}

#[test]
fn one_altered_step_or_checkpoint_fails_at_replay() {
    let desk = leaves::desk();
    let kept = format!("{TINY} --set checkpoints=1");
    let honest = desk.run(&kept);
    let steps = format!("{TRAINING}/steps.csv");
    let [loss] = &honest.rows(&steps, ["loss"])[6];
    swap(&desk, &honest, &steps, desk.read(honest.path(&steps)).replace(loss, "0.5"));
    desk.run(&kept);
    caught(
        &desk,
        "predictions",
        "replay",
        &[TRAINING, "at step 7, in epoch 2, `loss`", "the ledger says 0.5"],
    );
    desk.host("audit latest --level retrain").ends(1, &["at step 7"]);

    let kept = format!("{kept} --seed 5");
    let (honest, file) =
        (desk.run(&kept), |fold| format!("train/a/fold-{fold}/checkpoint-1.safetensors"));
    swap(&desk, &honest, &file(0), fs::read(honest.path(&file(1))).unwrap());
    desk.run(&kept);
    caught(&desk, "predictions", "replay", &["checkpoint-1.safetensors"]);
}

#[test]
fn no_path_in_a_record_leads_out_of_the_data_folder() {
    let desk = leaves::desk();
    let (honest, registry) = (desk.run(TINY), desk.read("registry.toml"));
    // Each of these has the recorded digest, so only the guard stands in the way.
    desk.write("outside.jpg", fs::read(desk.path("leaves/train_images/7.jpg")).unwrap());
    desk.write("outside.csv", desk.read("leaves/train.csv"));
    let moved = |artifact: &str, file: &str, to: &str| {
        let content = desk.read(honest.path(artifact));
        assert!(content.contains(file), "{artifact} has no {file}");
        content.replace(file, to)
    };

    let (image, full_path) = ("train_images/7.jpg", desk.path("outside.jpg"));
    for outside in ["../outside.jpg", "train_images/../../outside.jpg", full_path.to_str().unwrap()]
    {
        let manifest = plant(&desk, moved("data", image, outside));
        forge_entry(&desk, |table| table.replace(&digest(&honest, "data"), &manifest));
        desk.host("audit latest --data leaves").ends(1, &[outside, "lies outside the data folder"]);
        desk.write("registry.toml", &registry);
    }

    let report = "ensemble/report.json";
    swap(&desk, &honest, report, moved(report, "train.csv", "../outside.csv"));
    desk.run(TINY);
    desk.host("audit latest").ends(3, &["../outside.csv is absent"]);

    swap(&desk, &honest, "index/train.json", moved("index/train.json", image, "../outside.jpg"));
    desk.host(&format!("run {TINY} --threads 1")).ends(2, &["../outside.jpg lies outside"]);
}

//! The engine's options, seen in the files that a training leaves.

use crate::leaves::{self, TINY};

const ONE: &str = "--fold 0";
const WEIGHTS: &str = "train/a/fold-0/weights.safetensors";
const STEPS: &str = "train/a/fold-0/steps.csv";

fn snapshot(epoch: usize) -> String {
    format!("train/a/fold-0/epoch-{epoch}.safetensors")
}

#[test]
fn every_precision_learns_and_is_recorded() {
    let desk = leaves::desk();
    let mut results = Vec::new();
    for precision in ["float32", "bfloat16", "float16"] {
        let run = desk
            .run(&format!("{TINY} {ONE} --set precision={precision} --set stages.main.epochs=12"));
        assert!(run.score() > 0.7, "{precision}: {}", run.score());
        assert_eq!(desk.json("show latest")["computed_with"][0]["precision"], precision);
        assert!(!results.contains(&run.result().to_owned()));
        results.push(run.result().to_owned());
    }
}

/// With the body frozen no norm sees the batch, so parts of a step must add up to the whole.
#[test]
fn accumulated_batches_give_the_step_of_one_large_batch() {
    let desk = leaves::desk();
    let frozen = format!("{TINY} {ONE} --set stages.main.trains=heads --set optimizer.name=sgd");
    let [whole, parts] = ["batch=10", "batch=5 --set accumulate=2"]
        .map(|set| desk.run(&format!("{frozen} --set {set}")));
    let (whole, parts) = (whole.numbers(STEPS, "loss"), parts.numbers(STEPS, "loss"));
    assert_eq!([whole.len(), parts.len()], [4; 2]);
    assert!(whole.iter().zip(&parts).all(|(a, b)| (a - b).abs() < 1e-5), "{whole:?} {parts:?}");
}

#[test]
fn clipping_bounds_a_step_and_an_average_trails_the_weights() {
    let desk = leaves::desk();
    let plain = format!(
        "{TINY} {ONE} --set optimizer={{name='sgd',momentum=0}} --set stages.main={{steps=1,snapshot_every=1,epochs=3}}"
    );
    let layer = "heads.outputs.label.fc.weight";
    let of = |run: &crate::support::Run| {
        let files = [snapshot(1), snapshot(2), WEIGHTS.to_owned()];
        files.map(|file| run.tensors(&file).remove(layer).unwrap())
    };
    let [first, second, _] = of(&desk.run(&format!("{plain} --set clip=0.01")));
    let moved = (second - first).norm().double_value(&[]);
    assert!(moved > 0.0 && moved <= 3e-3 * 0.01 * 1.01, "{moved}");

    let [_, _, third] = of(&desk.run(&plain));
    let [_, average_before, average] =
        of(&desk.run(&format!("{plain} --set stages.main.average=0.75")));
    assert!(!average.allclose(&third, 0.0, 1e-6, false));
    assert!(average.allclose(&(average_before * 0.75 + third * 0.25), 0.0, 1e-6, false));
}

#[test]
fn the_best_epoch_is_the_last_of_the_highest_and_its_score_is_called_optimistic() {
    let desk = leaves::desk();
    let stage = "--set stages.main={epochs=9,keep='best',snapshot_every=1,schedule.rate=0.1}";
    let run = desk.run(&format!("{TINY} {ONE} {stage}"));
    let scores = run.numbers("train/a/fold-0/epochs.csv", "held_out_score");
    let best = (1..=9).max_by(|a, b| scores[a - 1].total_cmp(&scores[b - 1])).unwrap();
    let equal: Vec<_> =
        (1..9).filter(|&epoch| run.path(&snapshot(epoch)) == run.path(WEIGHTS)).collect();
    assert_eq!(equal, Vec::from_iter((best < 9).then_some(best)), "{scores:?}");
    assert_eq!(run.answer["optimistic"], true);
    desk.host("show latest").ends(0, &["optimistic: the best epoch"]);
}

#[test]
fn a_second_stage_of_the_last_layer_changes_nothing_else() {
    let desk = leaves::desk();
    let stages = "[{name='all',epochs=1,snapshot_every=1,schedule={}},{name='last',trains='last_layer',epochs=1,schedule={}}]";
    let run = desk.run(&format!(
        "{TINY} {ONE} --set stages={stages} --set model.head={{name='linear',hidden=8}}"
    ));
    assert_eq!(
        run.changed(&snapshot(1), WEIGHTS),
        ["heads.outputs.label.fc.bias", "heads.outputs.label.fc.weight"]
    );
}

#[test]
fn a_plateau_halves_the_rate() {
    let desk = leaves::desk();
    let decay = "{name='halve_on_plateau',patience=0,margin=1}";
    let run = desk.run(&format!(
        "{TINY} {ONE} --set stages.main={{epochs=4,steps=1,schedule.decay={decay}}}"
    ));
    assert_eq!(run.numbers(STEPS, "rate"), [3e-3, 3e-3, 1.5e-3, 0.75e-3]);
}

#[test]
fn folds_come_from_a_column_or_not_at_all() {
    let desk = leaves::desk();
    let sheet = desk.read("leaves/train.csv");
    let fold = |line: usize| if line == 0 { "part".to_owned() } else { (line % 3).to_string() };
    let lines: Vec<_> =
        sheet.lines().enumerate().map(|(line, text)| format!("{text},{}", fold(line))).collect();
    desk.write("leaves/train.csv", lines.join("\n"));
    let run = desk.run(&format!("{TINY} --set folds={{name='column',column='part'}}"));
    assert_eq!(run.ran("train").len(), 3);
    assert_eq!(run.numbers("ensemble/oof.csv", "fold")[..4], [1.0, 2.0, 0.0, 1.0]);

    let all = desk.run(&format!("{TINY} --set folds.name=none"));
    assert!(all.answer["score"].is_null() && all.answer["oof"].is_null());
    assert_eq!(all.rows("rows/a/fold-0/rows.csv", ["id"]).len(), leaves::ROWS);
    desk.host("show latest").ends(0, &["no held-out score"]);
    desk.host("audit --all").ends(0, &[]);
}

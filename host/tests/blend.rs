//! `host blend`, as a user runs it.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::LazyLock;

use host_tables::{Decision, HeldOut, LabelSheet, Matrix, Target};
use serde_json::{Value, json};
use tempfile::TempDir;

const LABELS: &str = "id,label\nw,0\nx,1\ny,2\nz,1\n";
/// Wrong about `z` only.
const FIRST: &str = "id,p0,p1,p2\nw,1,0,0\nx,0,1,0\ny,0,0,1\nz,0.5,0.25,0.25\n";
/// Wrong about `w` only, and in another order.
const SECOND: &str = "id,p0,p1,p2\nz,0,1,0\ny,0,0,1\nx,0,1,0\nw,0.25,0.5,0.25\n";
const MEAN: &str = "--labels labels.csv --metric accuracy --method mean a.csv b.csv";

static LIGHTGBM: LazyLock<String> = LazyLock::new(|| {
    let script = "import importlib.util as u; print(u.find_spec('lightgbm').origin)";
    let origin = host_testing::succeed(host_testing::python().args(["-c", script]));
    origin.trim().replace("__init__.py", "lib/lib_lightgbm.so")
});

/// A folder with `labels.csv`, `a.csv` and `b.csv`, unless `files` replace them.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let usual = [("labels.csv", LABELS), ("a.csv", FIRST), ("b.csv", SECOND)];
    for (name, content) in usual.iter().chain(files) {
        fs::write(folder.path().join(name), content).unwrap();
    }
    folder
}

fn run(folder: impl AsRef<Path>, arguments: &str) -> Output {
    let mut host = Command::new(env!("CARGO_BIN_EXE_host"));
    host.current_dir(folder).env("LIGHTGBM_LIBRARY", &*LIGHTGBM);
    host.arg("blend").args(arguments.split_whitespace());
    host.output().unwrap()
}

#[track_caller]
fn answer(folder: impl AsRef<Path>, arguments: &str) -> Value {
    let output = run(folder, &format!("{arguments} --json"));
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn assert_refused(folder: &TempDir, arguments: &str, part: &str) {
    let output = run(folder, arguments);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{errors}");
    assert!(errors.contains(part), "`{part}` is not in: {errors}");
}

#[test]
fn real_cassava_predictions_give_the_counts_of_numpy_and_lightgbm() {
    let Some(data) = host_testing::shared_data() else {
        return;
    };
    let blend = |method: &str, files: &str| {
        let files: Vec<_> = files.chars().map(|f| format!("cassava_oof_{f}.csv")).collect();
        let options = format!("--labels cassava_labels.csv --metric accuracy --method {method}");
        answer(data.join("predictions"), &format!("{options} {}", files.join(" ")))
    };
    let cases = [
        ("mean", "bcd", 19_114, "better"),
        ("vote", "bcd", 19_035, "better"),
        ("mean", "abcd", 19_253, "worse"),
        ("vote", "abcd", 19_219, "worse"),
    ];
    for (method, files, right, verdict) in cases {
        let found = blend(method, files);
        let score = json!({ "metric": "accuracy", "value": f64::from(right) / 21_397.0 });
        assert_eq!((&found["score"], &found["verdict"]), (&score, &json!(verdict)));
    }
    let stack = blend("stack", "abcd");
    let singles = [0, 1, 2, 3].map(|file| stack["files"][file]["right"].clone());
    assert_eq!(singles, [19_364, 18_202, 18_708, 18_710]);
    assert!(stack["right"].as_u64().unwrap().abs_diff(19_290) <= 40);
}

#[test]
fn a_small_gain_is_called_noise() {
    let folder = folder(&[]);
    let text = String::from_utf8(run(&folder, MEAN).stdout).unwrap();
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let table = "a.csv 0.750000 3 b.csv 0.750000 3 blend (mean) 1.000000 4";
    assert!(text.contains(table), "{text}");
    assert!(text.contains("+0.250000") && text.contains("within noise"));
    let twice = run(&folder, &format!("{MEAN} ./a.csv"));
    assert!(String::from_utf8(twice.stderr).unwrap().contains("./a.csv is given again"));
}

#[test]
fn columns_are_found_as_people_save_them() {
    let rows = ["z,0,1,0", "y,0,0,1", "x,0,1,0", "w,0.25,0.5,0.25"];
    let layouts = [
        ("ImageId,0,1,2", "@", ""),
        (",ID,prob_0,prob_1,prob_2,label,pred", "7,@,1,1", ""),
        ("id,p0,p1,p2,logit0,logit1,logit2", "@,5,6,7", "p*"),
        ("id,ash,elm,oak", "@", "ash,elm,oak"),
    ];
    for (header, shape, list) in layouts {
        let rows = rows.map(|row| shape.replace('@', row)).join("\r\n");
        let folder = folder(&[("b.csv", &format!("\u{feff}{header}\r\n{rows}"))]);
        let mut arguments = MEAN.to_owned();
        if !list.is_empty() {
            assert_refused(&folder, MEAN, "b.csv: the header leaves open");
            arguments = format!("{MEAN} --probability-columns {list}");
        }
        assert_eq!(answer(&folder, &arguments)["right"], 4, "{header}");
    }

    let targets = "patient_id,id,root,vowel\n1,w,1,0\n1,x,1,1\n2,y,1,2\n2,z,1,1";
    let folder = folder(&[("labels.csv", targets)]);
    assert_refused(&folder, MEAN, "root, vowel); give --label-column");
    let found = answer(&folder, &format!("{MEAN} --label-column vowel"));
    assert_eq!(found["right"], 4);
}

#[test]
fn titles_above_the_header_are_skipped_though_no_column_is_named_beforehand() {
    let clean = folder(&[]);
    let text = |name: &str| fs::read_to_string(clean.path().join(name)).unwrap();
    for title in ["My model,,\n,,\n", "# exported\n# by me\n", "sep=,\n"] {
        let [labels, b] = ["labels.csv", "b.csv"].map(|name| format!("{title}{}", text(name)));
        let titled = folder(&[("labels.csv", &labels), ("b.csv", &format!("Model,v2\n{b}"))]);
        assert_eq!(answer(&titled, MEAN), answer(&clean, MEAN), "{title}");
    }
}

#[test]
fn the_test_blend_holds_what_the_metric_reads() {
    let written = |files: &[(&str, &str)], metric: &str| {
        let (folder, options) = (folder(files), MEAN.replace("accuracy", metric));
        let tests = "--test b.csv --test a.csv --out new/out.csv";
        // The second replaces the first.
        for _ in 0..2 {
            answer(&folder, &format!("{options} {tests}"));
        }
        fs::read_to_string(folder.path().join("new/out.csv")).unwrap()
    };
    assert_eq!(written(&[], "accuracy"), "id,label\nz,1\ny,2\nx,1\nw,0\n");
    let start = "id,label_0,label_1,label_2\nz,0.25,0.625,0.125\n";
    assert!(written(&[], "log_loss").starts_with(start));

    let named = [
        ("labels.csv", "file,pet\nx,dog\ny,cat"),
        ("a.csv", "file,p_dog,p_cat\nx,1,0\ny,0.25,0.75"),
        ("b.csv", "file,pet\nx,0.5\ny,0.25"),
    ];
    assert_eq!(written(&named, "accuracy"), "file,pet\nx,dog\ny,cat\n");
    assert_eq!(written(&named, "roc_auc"), "file,pet\nx,0.75\ny,0.25\n");
}

/// Writes a run's file for two targets, whose predictions of the second are always `shift` off.
fn write_run(path: &Path, folds: u32, shift: u32) {
    let truth: Vec<u32> = (0..120).map(|row| row / 40).collect();
    let decision = |shift| {
        let mut scores = Matrix::zeros(truth.len(), 3);
        for (row, class) in truth.iter().enumerate() {
            scores.row_mut(row)[(class + shift) as usize % 3] = 1.0;
        }
        Decision::from_probabilities(scores)
    };
    let targets = ["root", "vowel"].map(|name| Target { name: name.to_owned(), classes: 3 });
    let sheet = LabelSheet {
        file: String::new(),
        id_column: "image_id".to_owned(),
        targets: targets.into(),
    };
    let run = HeldOut {
        ids: (0..120).map(|row| format!("{row}.jpg")).collect(),
        folds: (0..120).map(|row| row % folds).collect(),
        truth: vec![truth.clone(); 2],
        decisions: vec![decision(0), decision(shift)],
    };
    run.write(path, &sheet).unwrap();
}

#[test]
fn our_own_runs_are_cross_fitted_on_their_folds_where_those_agree() {
    let folder = folder(&[]);
    for (name, folds, shift) in [("a.csv", 3, 1), ("b.csv", 3, 2), ("c.csv", 4, 0)] {
        write_run(&folder.path().join(name), folds, shift);
    }
    let options = "--labels a.csv --label-column vowel --metric accuracy --method";
    let stack = answer(&folder, &format!("{options} stack a.csv b.csv --set rounds=50"));
    assert_eq!(stack["folds"], json!({ "count": 3, "source": "from the files" }));
    assert_eq!([&stack["files"][0]["right"], &stack["right"]], [0, 120]);

    let weights = answer(&folder, &format!("{options} weights a.csv c.csv"));
    assert_eq!(weights["folds"], json!({ "count": 5, "source": "stratified" }));
    assert!(weights["files"][1]["weight"].as_f64().unwrap() > 0.999);
}

#[test]
fn files_may_cover_part_of_the_labels() {
    let folder = folder(&[("labels.csv", "id,label\nv,2\nw,0\nx,1\ny,2\nz,1")]);
    assert_eq!(answer(&folder, MEAN)["score"]["value"], 1.0);
    let text = String::from_utf8(run(&folder, MEAN).stdout).unwrap();
    assert!(text.contains("cover 4 of the 5 labels"), "{text}");
}

#[test]
fn bad_files_are_refused_with_their_line() {
    let changed_rows = [
        ("", "a.csv line 3: the id `x` is not in b.csv"),
        ("v,0,1,0", "b.csv line 4: the id `v` is not in a.csv"),
        ("z,0,1,0", "b.csv line 4: the id `z` is also on line 2"),
        ("x,-1,2,0", "b.csv line 4: `p0` is -1.0"),
        ("x,0,NaN,0", "b.csv line 4: `p1` is `NaN`"),
        ("x,0,1", "b.csv line 4: `p2` is empty"),
        ("x,1,1,0", "b.csv line 4: `p0` to `p2` sum to 2.000"),
    ];
    for (row, part) in changed_rows {
        let folder = folder(&[("b.csv", &SECOND.replace("x,0,1,0", row))]);
        assert_refused(&folder, MEAN, part);
    }
    let changed_files = [
        ("labels.csv", "id,label\nw,0\nx,1\ny,2", "a.csv line 5"),
        ("labels.csv", "id,c\nw,0\nx,3\ny,2\nz,1", "labels.csv line 3"),
        ("labels.csv", "id,c\nw,0\nw,0", "also on line 2"),
        ("labels.csv", "id,path,c\nw,w.png,0", "--id-column"),
        ("labels.csv", "id\nw", "no column for the labels"),
        ("b.csv", "id,p0,p1\nw,1,0", "b.csv: the header has 2 classes"),
        ("b.csv", "p0,p1,p2\n1,0,0", "no column is named `id`"),
        ("b.csv", "id,p0,p1,p2", "b.csv: there are no rows"),
        ("b.csv", "", "b.csv: the file is empty"),
    ];
    for (name, content, part) in changed_files {
        assert_refused(&folder(&[(name, content)]), MEAN, part);
    }
}

#[test]
fn bad_arguments_are_refused_and_no_input_is_overwritten() {
    let folder =
        folder(&[("t.csv", "id,p0,p1,p2\nt,1,0,0"), ("key", "secret"), ("other.csv", LABELS)]);
    std::os::unix::fs::symlink("labels.csv", folder.path().join("link.csv")).unwrap();
    let cases = [
        ("absent.csv", "cannot read absent.csv"),
        ("--set rounds=5", "`mean` has no settings"),
        ("--set rounds", "SETTING=VALUE"),
        ("--probability-columns q*", "q* fits no file"),
        ("--out out.csv", "--test"),
        ("--test t.csv --out out.csv", "once for each"),
        ("--test t.csv --test a.csv --out out.csv", "is not in t.csv"),
        ("--test t.csv --test t.csv --out ./t.csv", "overwrite"),
        ("--test t.csv --test t.csv --out link.csv", "overwrite"),
        ("--test t.csv --test t.csv --out .", "no place for a file"),
        ("--test t.csv --test t.csv --out key", "key exists and is no table"),
        ("--test t.csv --test t.csv --out other.csv", "other.csv exists and is no table"),
    ];
    for (more, part) in cases {
        assert_refused(&folder, &format!("{MEAN} {more}"), part);
    }
    let trimmed = MEAN.replace("mean", "trimmed --set share=0.5");
    assert_refused(&folder, &trimmed, "below 0.5");
    let labels = fs::read_to_string(folder.path().join("labels.csv"));
    assert_eq!(labels.unwrap(), LABELS);
    assert!(!folder.path().join("out.csv").exists());
}

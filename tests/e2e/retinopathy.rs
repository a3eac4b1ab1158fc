//! The retinopathy solution.

use std::collections::BTreeMap;

use host_testing::shared_data;

use crate::browser::Page;
use crate::leaves::leaf;
use crate::support::Desk;
use crate::{predicting, replays};

const SHORT: &str =
    "retinopathy --profile demo --member resnet --set stages.main.epochs=1 --set views=[{}]";

/// So many patients' two eyes, in the competition's layout.
fn patients(desk: &Desk, count: usize) {
    let mut sheet = vec!["id_code,diagnosis".to_owned()];
    for number in 0..2 * count {
        let id = format!("{}_{}", number / 2, ["left", "right"][number % 2]);
        desk.write(&format!("eyes/train_images/{id}.jpeg"), leaf(number, 1).encode_jpeg(90));
        sheet.push(format!("{id},{}", number % 5));
    }
    desk.write("eyes/train.csv", sheet.join("\n"));
    desk.write("eyes/test_images/007.tif", leaf(99, 1).encode_png());
    desk.write("eyes/sample_submission.csv", "id_code,diagnosis\n007,0\n");
}

#[test]
fn the_demo_pretrains_once_for_each_member_and_scores_each_head_and_source() {
    let desk = Desk::new();
    let run = desk.run("retinopathy --demo");
    assert!(run.score() > 0.85, "{}", run.score());
    assert_eq!(
        run.ran("train/resnet"),
        ["train/resnet/fold-0", "train/resnet/fold-1", "train/resnet/pretraining"]
    );
    let page = Page::of(&desk, "latest");
    page.shows("scores", &["on messidor"]);
    page.shows("errors", &["output "]);
    page.shows("batch", &["optical_distortion or grid_distortion"]);
    for network in ["pretraining", "fold-0"] {
        let mut stages = run.rows(&format!("train/resnet/{network}/epochs.csv"), ["stage"]);
        stages.dedup();
        assert_eq!(stages, [["heads"], ["main"], ["combiner"]]);
    }
    assert_eq!(
        run.compared()[2..6],
        ["classification head", "regression head", "ordinal head", "combiner, one view"]
    );
    assert_eq!(run.answer["input_scores"][1]["name"], "messidor");
    replays::from_a_bundle(&desk);
    predicting::repeats_the_submission(&desk, &run);

    let fitted = desk.run("retinopathy --demo --set ensemble.thresholds=fitted");
    assert_eq!(fitted.ran(""), ["ensemble", "submission"]);
    assert_eq!(fitted.score(), run.answer["scores"][6]["value"]);
}

#[test]
fn each_part_changes_exactly_its_own_tensors() {
    let desk = Desk::new();
    patients(&desk, 10);
    let run = desk.run(&format!(
        "{SHORT} --data eyes --fold 0 --set stages.*={{epochs=2,snapshot_every=1,keep='last'}}"
    ));
    let file = |epoch| format!("train/resnet/fold-0/epoch-{epoch}.safetensors");
    let first = run.tensors(&file(1));
    let names = |wanted: fn(&str) -> bool| {
        first.keys().filter(|name| wanted(name)).cloned().collect::<Vec<_>>()
    };
    assert!(!names(|name| name.ends_with("running_var")).is_empty());

    assert_eq!(run.changed(&file(1), &file(2)), names(|name| name.starts_with("heads.outputs.")));
    assert_eq!(run.changed(&file(2), &file(4)), names(|name| !name.starts_with("heads.combiner.")));
    assert_eq!(run.changed(&file(4), &file(5)), ["heads.combiner.bias", "heads.combiner.weight"]);
    assert_eq!(Vec::<f32>::try_from(first["heads.combiner.weight"].view(-1)).unwrap(), [0.3333; 3]);
}

#[test]
fn a_patients_eyes_stay_in_one_fold() {
    let desk = Desk::new();
    patients(&desk, 15);
    let run = desk.run(&format!("{SHORT} --data eyes --set folds.count=3 --fold 0"));
    let mut folds = BTreeMap::new();
    for [id, fold] in run.rows("folds/folds.csv", ["id", "fold"]) {
        assert_eq!(
            *folds.entry(id.split('_').next().unwrap().to_owned()).or_insert(fold.clone()),
            fold
        );
    }
    assert_eq!(folds.len(), 15);
}

#[test]
fn messidor_is_read_as_its_publisher_or_google_graded_it_or_from_a_plain_sheet() {
    let desk = Desk::new();
    patients(&desk, 5);
    for (number, base) in [(50, "Base11"), (51, "Base11"), (52, "Base12")] {
        desk.write(&format!("m/{base}/{number}_PP.tif"), leaf(number, 1).encode_png());
    }
    let grades = || {
        let run = desk.run(&format!("{SHORT} --data eyes --input messidor=m"));
        run.rows("ensemble/oof-of-messidor.csv", ["diagnosis"]).concat()
    };
    desk.write("m/mine.csv", "id_code,diagnosis\n52_PP,1\n50_PP,0\n");
    assert_eq!(grades(), ["1", "0"]);
    let header = "Image name,Ophthalmologic department,Retinopathy grade";
    desk.write(
        "m/Base11/Annotation_Base11.xls",
        format!("{header}\n50_PP.tif,x,3\n51_PP.tif,x,0\n"),
    );
    desk.write("m/Base12/Annotation Base12.xls", format!("{header}\n52_PP.tif,x,2\n"));
    assert_eq!(grades(), ["3", "0", "2"]);
    desk.write(
        "m/messidor_data.csv",
        "image_id,adjudicated_dr_grade\n50_PP.png,4\n51_PP.png,\nIM000012.jpg,1\n52_PP.png,2\n",
    );
    assert_eq!(grades(), ["4", "2"]);
}

/// The sample competition is IDRiD shrunk, so each original has a copy there and no other photo has.
#[test]
fn idrid_is_read_as_shipped_and_its_copies_are_recognized() {
    let Some(data) = shared_data() else { return };
    let desk = Desk::new();
    desk.link("shared", &data);
    let run = desk.run(&format!("{SHORT} --data shared/retinopathy --input idrid=shared/idrid --set folds.count=5 --set stages.*.steps=1"));
    let rows = run.rows("ensemble/oof-of-idrid.csv", ["id_code", "diagnosis"]);
    assert_eq!((rows.len(), &rows[0]), (4, &["IDRiD_001", "3"].map(String::from)));
    let copies = run.rows("duplicates/duplicates.csv", ["set"]);
    assert_eq!(copies.iter().filter(|[set]| set == "idrid").count(), 4);
    assert!(copies.len() < 20, "{copies:?}");
}

#[test]
fn each_published_member_trains_at_its_real_size() {
    let desk = Desk::new();
    patients(&desk, 2);
    let without = "--without eyepacs2015 --without idrid --without messidor";
    let short = "--set folds.name=none --set weights=random --set views=[{}] --set batch=2 \
                 --set stages.*={epochs=1,steps=1,keep='last'}";
    let run = desk.run(&format!("retinopathy --data eyes {without} {short}"));
    for member in ["b4", "b5", "seresnext512", "seresnext380"] {
        assert_eq!(run.numbers(&format!("train/{member}/fold-0/steps.csv"), "loss").len(), 3);
    }
}

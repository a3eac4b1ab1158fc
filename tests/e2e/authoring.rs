//! The plugin that `host plugin new` writes, and the guide's. Here they come ready-built from the
//! workspace; `installation` builds them as a user does.

use std::fs;

use host_testing::{python, succeed, workspace};
use serde_json::Value;

use crate::forgeries::swap;
use crate::leaves;
use crate::support::{Desk, text};

const TAGS: &str = "tags.toml --set plugin=tags --demo";

/// Cats and dogs in another layout than the template's, with no sample submission.
fn pets() -> Desk {
    let desk = Desk::new();
    desk.host("plugin new pets").ends(0, &["pets/pets.toml"]);
    for (old, new) in [
        ("plugin = \".\"", "plugin = \"starter\""),
        ("\"image_id\"", "\"photo\""),
        ("\"label\"", "\"animal\""),
        ("classes = 5", "classes = [\"cat\", \"dog, large\"]"),
        ("\"train_images\"", "\"photos\""),
        ("\"accuracy\"", "\"f1\""),
    ] {
        desk.edit("pets/pets.toml", old, new);
    }
    let mut sheet = vec!["animal,photo".to_owned()];
    for number in 0..32 {
        let photo = leaves::leaf(number * 5 + number % 2, 1);
        desk.write(&format!("data/photos/{number}.jpg"), photo.encode_jpeg(90));
        sheet.push(format!("{},{number}", ["cat", "\"dog, large\""][number % 2]));
    }
    desk.write("data/train.csv", sheet.join("\n"));
    desk
}

#[test]
fn a_new_plugin_trains_on_any_sheet_with_named_classes_and_with_or_without_test_images() {
    let (desk, line) = (pets(), "pets/pets.toml --profile demo --data data");
    let untested = desk.run(line);
    assert_eq!(untested.answer["score"]["metric"], "f1");
    assert!(untested.score() > 0.9, "{}", untested.score());
    assert_eq!(desk.read(text(&untested.answer["submission"])), "photo,animal\n");
    desk.host("score latest --labels data/train.csv").ends(2, &["had no test images"]);

    desk.write("data/test_images/a.png", leaves::leaf(1000, 1).encode_png());
    desk.write("data/test_images/b.png", leaves::leaf(1001, 1).encode_png());
    let answers = "photo,animal\na.png,cat\nb.png,\"dog, large\"\n";
    assert_eq!(desk.read(text(&desk.run(line).answer["submission"])), answers);
    desk.write("hidden.csv", answers);
    assert_eq!(desk.json("score latest --labels hidden.csv")["score"]["value"], 1.0);
    desk.host("audit latest").ends(0, &[]);

    desk.edit("data/train.csv", "cat,4", "cow,4");
    desk.host(&format!("run {line}")).ends(2, &["train.csv", "cow"]);
}

#[test]
#[expect(clippy::disallowed_methods, reason = "no result depends on its last bit")]
fn a_metric_that_reads_probabilities_is_submitted_them() {
    let desk = pets();
    for number in 0..2 {
        let photo = leaves::leaf(1000 + number, 1).encode_png();
        desk.write(&format!("data/test_images/{number}.png"), photo);
    }
    desk.write("hidden.csv", "photo,animal\n0.png,cat\n1.png,\"dog, large\"\n");
    let line = "pets/pets.toml --profile demo --data data --fold 0 --set stages.main.epochs=2 \
                --set ensemble.metric.name=log_loss";
    let loss = || desk.json("score latest --labels hidden.csv")["score"]["value"].as_f64().unwrap();
    let is_the_loss_of =
        |first: f64, second: f64| ((-2.0 * loss()).exp() / (first * second) - 1.0).abs() < 1e-5;

    let of_dog = desk.run(line).numbers("submission/submission.csv", "animal");
    assert!(of_dog.iter().all(|&it| it > 0.0 && it < 1.0), "{of_dog:?}");
    assert!(is_the_loss_of(1.0 - of_dog[0], of_dog[1]));

    desk.edit("pets/pets.toml", "[\"cat\",", "[\"ant\", \"cat\",");
    let run = desk.run(line);
    let of = |class| run.numbers("submission/submission.csv", &format!("animal_{class}"));
    assert!(is_the_loss_of(of("cat")[0], of("dog, large")[1]));

    desk.write(
        "data/sample_submission.csv",
        "photo,\"dog, large\",ant,cat\n0.png,0,0,0\n1.png,0,0,0\n",
    );
    let by_name = desk.predict("latest --data data --out new.csv");
    assert_eq!(by_name.numbers("submission/submission.csv", "cat"), of("cat"));
    assert!(is_the_loss_of(of("cat")[0], of("dog, large")[1]));
}

#[test]
fn a_folder_that_is_no_plugin_is_refused_before_any_build_and_nothing_is_overwritten() {
    let desk = pets();
    desk.host("plugin new data").ends(2, &["not an empty folder"]);
    desk.host("plugin new data/train.csv").ends(2, &["not an empty folder"]);
    desk.host("plugin build data").ends(2, &["has no Cargo.toml", "plugin new"]);
    desk.edit("pets/Cargo.toml", "[dependencies]", "[dependencies]\nnear = { path = \"../data\" }");
    desk.host("plugin build pets").ends(2, &["could not record ../data"]);
    desk.edit("pets/Cargo.toml", "cdylib", "rlib");
    desk.host("plugin check pets").ends(2, &["pets/Cargo.toml", "cdylib"]);
}

#[test]
fn a_plugins_own_metric_is_scikit_learns_and_only_the_plugin_can_vouch_for_it() {
    let desk = Desk::new();
    desk.write("tags.toml", fs::read(workspace().join("examples/tags/tags.toml")).unwrap());
    let run = desk.run(TAGS);
    let script = workspace().join("tests/reference/samples_f1.py");
    let expected = succeed(python().arg(script).arg(text(&run.answer["oof"])));
    assert!((run.score() - expected.trim().parse::<f64>().unwrap()).abs() < 1e-12);
    assert!(run.score() > 0.7, "{}", run.score());
    desk.host("audit latest").ends(3, &["samples_f1 is the plugin's own metric"]);
    let scored =
        desk.host(&format!("score latest --labels {} --json", text(&run.answer["submission"])));
    let scored: Value = serde_json::from_str(&scored.ends(3, &[]).out).unwrap();
    assert_eq!([&scored["score"], &scored["per_target_metric"]], [&Value::Null, &"f1".into()]);

    let report = desk.read(run.path("ensemble/report.json"));
    swap(&desk, &run, "ensemble/report.json", report.replace(&run.score().to_string(), "0.99"));
    assert_eq!(desk.run(TAGS).score(), 0.99);
    desk.host("audit latest --level predictions").ends(1, &["report.json"]);

    for (change, words) in [
        ("augment.haze.most=2", "`most` must be from 0 to 1"),
        ("augment.haze.mots=1", "the nearest is `most`"),
        ("augment=[{name='hase'}]", "the nearest is `haze`"),
        ("evaluate=[{name='resize'},{name='haze',most=0.1}]", "haze"),
    ] {
        desk.host(&format!("run {TAGS} --set {change}")).ends(2, &[words]);
    }
}

#[test]
fn the_guides_code_is_that_of_the_examples() {
    let read = |file: &str| fs::read_to_string(workspace().join(file)).unwrap();
    let sources = fs::read_dir(workspace().join("examples/tags/src")).unwrap();
    let sources = sources.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let recipes = ["examples/tags/tags.toml", "examples/starter/starter.toml"].map(read);
    let (all, guide): (String, _) = (sources.chain(recipes).collect(), read("docs/guide.md"));
    let blocks = guide.split("```").skip(1).step_by(2);
    let code =
        blocks.filter_map(|block| block.strip_prefix("rust\n").or(block.strip_prefix("toml\n")));
    assert!(
        code.inspect(|code| assert!(all.contains(code), "no example has:\n{code}")).count() > 5
    );
}

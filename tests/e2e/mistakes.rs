//! Bad arguments, recipes and data get a clear error before any training.

use std::fs;

use crate::leaves::{self, TINY, leaf};
use crate::support::Desk;

#[track_caller]
fn refused(desk: &Desk, line: &str, words: &[&str]) {
    let said = desk.host(&format!("run {line}"));
    said.ends(2, words);
    assert!(!said.log.contains("] train/") && !said.log.contains("panic"), "{}", said.log);
    assert!(!desk.path("registry.toml").exists());
}

#[test]
fn bad_arguments_name_the_remedy() {
    let desk = leaves::desk();
    refused(&desk, "tiny.toml", &["--data", "--demo"]);
    refused(&desk, "tiny.toml --data nowhere", &["nowhere", "--data"]);
    refused(&desk, "tiny.toml --demo", &["[profiles.demo]", "tiny.toml has none"]);
    refused(&desk, "leaves --demo", &["leaves is a folder"]);
    refused(&desk, "casava --demo", &["`casava`", "nearest is `cassava`"]);
    for (options, words) in [
        ("--profile too", &["nearest is `two`"][..]),
        ("--member z", &["no member `z`", "choose from a"]),
        ("--fold 2", &["--fold 0 to 1"]),
        ("--without moon", &["no input `moon`", "plant_village"]),
        ("--input cassava2019=nowhere", &["nowhere", "--input cassava2019"]),
        ("--reuse abc", &["abc"]),
    ] {
        refused(&desk, &format!("{TINY} {options}"), words);
    }
    desk.host(&format!("run {TINY} --device cuda")).ends(4, &["cannot compute on CUDA"]);
}

#[test]
fn a_bad_recipe_is_blamed_by_its_line() {
    let desk = leaves::desk();
    let recipe = desk.read("tiny.toml");
    for (old, new, words) in [
        ("batch =", "bacth =", &["tiny.toml line 9", "`bacth`", "nearest is `batch`"][..]),
        ("seed =", "sead =", &["line 2", "nearest is `seed`"]),
        ("area =", "aera =", &["line 10", "nearest is `area`"]),
        ("demo_resnet", "resnet_18", &["line 6", "nearest is `resnet18`"]),
        ("\"adamw\"", "\"adamv\"", &["line 13", "`adamv`"]),
        ("batch = 4", "batch = 0", &["line 9", "members.a.batch", "from 1"]),
        ("batch = 4", "batch = \"4\"", &["line 9", "members.a.batch"]),
        ("epochs = 2", "epochs = ", &["line 14"]),
        ("[{ name = \"resize\" }]", "[]", &["line 11", "32×32"]),
        ("weights = \"random\"\n", "", &["missing key `weights`"]),
    ] {
        desk.write("tiny.toml", &recipe);
        desk.edit("tiny.toml", old, new);
        refused(&desk, TINY, words);
    }
    desk.write("tiny.toml", &recipe);
    refused(&desk, &format!("{TINY} --set epochs=1"), &["there is `stages.*.epochs`"]);
    refused(&desk, &format!("{TINY} --set batch=big"), &["expected a whole number"]);
    refused(&desk, &format!("{TINY} --set zzz=1"), &["unknown key `zzz` (known: "]);
    refused(&desk, &format!("{TINY} --set sise=8"), &["--set sise=8", "nearest is `size`"]);
    refused(&desk, &format!("{TINY} --set clean={{name='drop',share=0.1}}"), &["needs `teachers`"]);
}

#[test]
fn all_bad_images_are_named_together() {
    let desk = leaves::desk();
    fs::remove_file(desk.path("leaves/train_images/3.jpg")).unwrap();
    let whole = leaf(4, 1).encode_jpeg(90);
    desk.write("leaves/train_images/4.jpg", &whole[..whole.len() / 2]);
    desk.write("leaves/test_images/007.PNG", "not an image");
    desk.write("leaves/test_images/1e5.jpg", whole);
    refused(
        &desk,
        TINY,
        &[
            "4 problems",
            "no image for `3.jpg`",
            "train_images/4.jpg",
            "007.PNG",
            "`1e5` could be any of",
        ],
    );
}

#[test]
fn a_bad_sheet_is_blamed_by_its_line_together_with_its_bad_images() {
    let desk = leaves::desk();
    desk.edit("leaves/train.csv", "\n2.jpg,2", "\n2.jpg,5");
    desk.edit("leaves/train.csv", "\n9.jpg", "\n8.jpg");
    desk.write("leaves/train_images/20.jpg", "not an image");
    let words =
        ["train.csv line 4", "`5`", "0 to 4", "line 11", "also on line 10", "20.jpg: not a"];
    refused(&desk, TINY, &words);
    for wrong in ["leaves/train_images", "."] {
        let words = ["has no train.csv, but", "leaves has; give that folder"];
        refused(&desk, &format!("tiny.toml --data {wrong}"), &words);
    }
}

#[test]
fn weights_that_cannot_be_had_are_never_replaced_by_random_ones() {
    let desk = leaves::desk();
    refused(&desk, &format!("{TINY} --set weights=absent.safetensors"), &["absent.safetensors"]);
    let mut offline = desk.command(&format!("run {TINY} --set weights=timm/resnet18.a1_in1k"));
    offline.env("HF_HUB_OFFLINE", "1").env("HF_HUB_CACHE", desk.path("empty"));
    crate::support::Said::by(&mut offline)
        .ends(2, &["timm/resnet18.a1_in1k", "--set weights=FILE"]);

    let trained = desk.run(&format!("{TINY} --fold 0 --root other"));
    fs::copy(trained.path("train/a/fold-0/weights.safetensors"), desk.path("own.safetensors"))
        .unwrap();
    let own = format!("{TINY} --fold 0 --set weights=own.safetensors");
    refused(
        &desk,
        &format!("{own} --set model.backbone.name=resnet18"),
        &["train/a/fold-0 cannot start from its `weights`", "same architecture"],
    );
    // The last member's fault does not wait for the others to train.
    let last = format!("run {own} --profile two --set members.b.model.backbone.name=resnet18");
    let said = desk.host(&last);
    assert!(!said.ends(2, &["members.b.weights: ", "same architecture"]).log.contains("took"));
    assert_ne!(desk.run(&own).result(), trained.result());
    let digest = host_abi::Digest::of_file(&desk.path("own.safetensors")).unwrap();
    assert_eq!(desk.json("show latest")["weights"]["own.safetensors"], digest.to_string());
}

#[test]
fn a_loss_that_is_no_number_names_its_step_and_leaves_no_submission() {
    let desk = leaves::desk();
    let reckless = "--set optimizer.name=sgd --set stages.main={epochs=20,schedule.rate=100} --set normalize={mean=[0],std=[1e-6]}";
    desk.host(&format!("run {TINY} {reckless} --set model.head={{name='linear',hidden=64}}"))
        .ends(4, &["train/a/fold-0", "at step", "`rate`"]);
    assert!(!desk.path("registry.toml").exists() && !desk.path("host-store/runs").exists());
}

#[test]
fn a_batch_that_cannot_fit_names_one_that_does() {
    let desk = leaves::desk();
    let said = desk.host("bench tiny.toml --data leaves --set size=1024 --batch 60000");
    said.ends(4, &["a batch of 60000 needs about", "--set batch=", "--set accumulate="]);
}

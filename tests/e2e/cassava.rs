//! The Cassava solution: its plan, its demo, and its cleaning of the data.

use std::collections::{BTreeMap, BTreeSet};

use host_testing::{python, shared_data, succeed, workspace};
use serde_json::json;

use crate::browser::Page;
use crate::leaves::{self, ROWS, TINY, leaf};
use crate::support::{Desk, text};
use crate::{predicting, replays};

#[test]
fn the_published_plan_has_its_members_and_lists_its_inputs() {
    let desk = leaves::desk();
    let plan = desk.json("run cassava --dry-run");
    let names = |key: &str| plan[key].as_array().unwrap().iter().map(text).collect::<Vec<_>>();
    assert_eq!(names("members").len(), 35);
    assert_eq!(
        names("plan")
            .iter()
            .filter(|task| task.starts_with("train/") && task.contains("/fold-"))
            .count(),
        170
    );
    let inputs = ["cassava2019", "cassava2019_unlabelled", "plant_pathology", "plant_village"];
    assert_eq!(names("missing_inputs"), inputs);
    assert!(
        names("plan").contains(&"predict/v129/fold-2/test")
            && !names("plan").contains(&"predict/v129/fold-1/test")
    );
    desk.host("run cassava --data leaves")
        .ends(2, &inputs)
        .ends(2, &["--input NAME=PATH", "--without NAME"]);

    let short = desk.json(
        "run cassava --dry-run --set stages.last_layer.epochs=7 --set mix.p=0.2 --set clip=false",
    );
    assert_eq!(short["recipe"]["members"][4]["stages"][1]["epochs"], 7);
    desk.host("run cassava --dry-run --set stages.last.epochs=7").ends(2, &["unknown item `last`"]);

    let alone = desk.json("run cassava --dry-run --member v100 --without cassava2019_unlabelled");
    assert_eq!(
        (&alone["members"], &alone["missing_inputs"]),
        (&json!(["v100"]), &json!(["cassava2019"]))
    );
    assert!(!alone["plan"].to_string().contains("v85"));
}

#[test]
fn the_demo_goes_through_every_step_and_finds_what_was_planted() {
    let desk = Desk::new();
    let run = desk.run("cassava --demo");
    assert_eq!(run.compared(), ["first", "second", "third", "vote", "mean", "stack"]);
    assert!(run.score() > 0.88 && run.answer["generated"] == true, "{}", run.score());
    let page = Page::of(&desk, "latest");
    page.shows("scores", &["Published, private0.9016", "images are generated", "demo profile"]);
    page.shows("confusion", &["bacterial blight"]);
    for step in ["pseudo-labels/", "train/third/pretraining", "train/binary/", "predict/imagenet/"]
    {
        assert!(!run.ran(step).is_empty(), "{step}");
    }
    assert_eq!(
        run.rows("duplicates/duplicates.csv", ["id"]),
        [["train-0.jpg"], ["train/cbb/train-cbb-0.jpg"]]
    );
    let suspects = BTreeSet::from_iter(run.rows("suspects/suspects.csv", ["id"]));
    assert!(
        [28, 57, 86, 115].iter().all(|row| suspects.contains(&[format!("train-{row}.jpg")])),
        "{suspects:?}"
    );
    desk.host("audit latest")
        .ends(0, &["cassava2019_unlabelled files", "a copy in another fold or an input"]);
    replays::from_a_bundle(&desk);
    predicting::repeats_the_submission(&desk, &run);

    let without = desk.run("cassava --demo --member third --fold 0 --without plant_village");
    assert_eq!(without.ran("train"), ["train/third/fold-0"]);
    desk.host("runs").ends(0, &["--without plant_village"]);
}

/// Every photo has a copy in each input, and the first has one among the competition's own.
#[test]
fn no_held_out_image_reaches_its_folds_training_by_any_route() {
    let desk = leaves::desk();
    let copy = |number: usize| leaf(number, 2).encode_jpeg(60);
    desk.write("leaves/train_images/5.jpg", copy(0));
    for number in (0..ROWS + 10).filter(|&number| number != 5) {
        let class = ["cbb", "cbsd", "cgm", "cmd", "healthy"][number % 5];
        for (route, folder) in [
            (0, format!("2019/train/{class}")),
            (1, "2019/extraimages".into()),
            (2, format!("plants/{class}")),
        ] {
            let number = if number < ROWS { number } else { number + 100 * route };
            desk.write(&format!("{folder}/{number}.jpg"), copy(number));
        }
    }
    let student = "[[members]]\nname = 'b'\nextra = [{ name = 'cassava2019' }]\nclean = { name = 'flip', share = 1 }\n\
                   pseudo_labels = { input = 'cassava2019_unlabelled', share = 1 }\n\
                   pretrain = { input = 'plant_village', stages = [{ name = 'main', epochs = 1, schedule = {} }] }\n";
    desk.edit("tiny.toml", "[profiles.two]", &format!("{student}[profiles.two]"));
    let inputs =
        "--input cassava2019=2019 --input cassava2019_unlabelled=2019 --input plant_village=plants";
    let run = desk.run(&format!("{TINY} {inputs} --set teachers=['a'] --set duplicates.hash_distance=24 --set stages.main.epochs=1"));

    let photo = |id: &str| match id
        .rsplit('/')
        .next()
        .unwrap()
        .strip_suffix(".jpg")
        .unwrap()
        .parse()
        .unwrap()
    {
        5 => 0,
        number => number,
    };
    let trained = |network: &str| -> Vec<usize> {
        run.rows(&format!("rows/{network}/rows.csv"), ["id"]).iter().map(|[id]| photo(id)).collect()
    };
    let held_out = run.rows("ensemble/oof.csv", ["image_id", "fold", "label"]);
    for fold in ["0", "1"] {
        let own: BTreeSet<_> =
            held_out.iter().filter(|row| row[1] == fold).map(|row| photo(&row[0])).collect();
        let others = (0..ROWS).filter(|number| *number != 5 && !own.contains(number));
        let mut rows = trained(&format!("b/fold-{fold}"));
        rows.sort_unstable();
        assert_eq!(rows, others.chain(40..50).chain(140..150).collect::<Vec<_>>());
        assert!(trained(&format!("a/fold-{fold}")).iter().all(|number| !own.contains(number)));
    }
    assert!(trained("b/pretraining").iter().all(|number| (240..250).contains(number)));

    let flipped = run
        .rows("rows/b/fold-0/rows.csv", ["origin"])
        .iter()
        .filter(|[it]| it == "flipped")
        .count();
    assert!(flipped > 0 && held_out.len() == ROWS);
    assert!(held_out.iter().all(|[id, _, label]| *label == (photo(id) % 5).to_string()));
    desk.host("audit latest").ends(0, &["the stored labels are those of train.csv"]);
}

#[test]
fn planted_copies_of_real_photos_are_found_by_each_method() {
    let Some(data) = shared_data() else { return };
    let desk = leaves::desk();
    let script = workspace().join("tests/reference/copies.py");
    succeed(python().arg(script).arg(data.join("cassava/train_images")).arg(desk.path("2019/cbb")));
    desk.link("real", &data.join("cassava"));
    let published = desk.json("run cassava --dry-run")["recipe"]["duplicates"].clone();
    let (distance, radius) = (&published["hash_distance"], &published["embedding"]["radius"]);
    let embedding = format!(
        "embedding={{backbone.name='efficientnet_b0',weights='timm/efficientnet_b0.ra_in1k',radius={radius}}}"
    );

    for (method, settings) in [
        ("hash", format!("hash_distance={distance}")),
        ("embedding", format!("hash_distance=0,{embedding}")),
    ] {
        let options = "--input cassava2019=2019 --set extra=[{name='cassava2019'}] --fold 0 --set stages.main.steps=1";
        let run =
            desk.run(&format!("tiny.toml --data real {options} --set duplicates={{{settings}}}"));
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for [group, id] in run.rows("duplicates/duplicates.csv", ["group", "id"]) {
            groups.entry(group).or_default().push(id.replace("cbb/", ""));
        }
        let right = groups.values().filter(|ids| ids.len() == 2 && ids[0] == ids[1]).count() as f64;
        let (precision, recall) = (right / groups.len() as f64, right / 40.0);
        println!("{method}: precision {precision}, recall {recall}");
        assert!(
            precision >= 0.95 && recall >= if method == "hash" { 1.0 } else { 0.7 },
            "{method}: {precision} {recall}"
        );
    }
}

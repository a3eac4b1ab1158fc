//! `host predict`.

use std::collections::BTreeSet;
use std::fs;

use host_testing::{python, succeed};
use tch::{Kind, Tensor};

use crate::leaves::{self, TINY, leaf};
use crate::support::{Desk, Run, text, wrapped};

/// Two members that share nothing in how they see an image.
const UNLIKE: &str = "--profile two --set members.b.prepare=[{name='resize_short_side',size=40}] \
    --set members.b.batch=3 --set members.b.views=[{},{flip='both'}] \
    --set members.a.stages.main.snapshot_every=1";

/// Predicts a demo's test rows in the root that has imported it, with no training data in sight.
#[track_caller]
pub fn repeats_the_submission(desk: &Desk, run: &Run) {
    for name in ["sample_submission.csv", "test_images"] {
        desk.link(&format!("test/{name}"), &desk.generated().join("data").join(name));
    }
    let line = "latest --root auditor --trust-plugin";
    let new = desk.predict(&format!("{line} --data test --out new.csv --probabilities p.csv"));
    let submission = desk.read(run.path("submission/submission.csv"));
    assert_eq!(desk.read("new.csv"), submission);
    has_the_outputs_of(&new, run);

    let table = desk.read("p.csv");
    let mut rows = table.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let header = rows.next().unwrap();
    let targets = header.iter().filter(|name| name.ends_with("_predicted")).count();
    assert_eq!(new.answer["rows"], rows.clone().count());
    for row in rows {
        let cells =
            header.iter().zip(row).skip(1).filter(|(name, _)| !name.ends_with("_predicted"));
        let sum: f64 = cells.map(|(_, cell)| cell.parse::<f64>().unwrap()).sum();
        assert!((sum - targets as f64).abs() < 1e-4, "{table}");
    }

    desk.predict(&format!("{line} --data test/test_images --out plain.csv"));
    let plain = desk.read("plain.csv");
    assert_eq!(plain.lines().collect::<BTreeSet<_>>(), submission.lines().collect());
}

/// Each network's raw outputs have the bits of the run's own.
#[track_caller]
fn has_the_outputs_of(prediction: &Run, run: &Run) {
    let own = run.artifacts.iter().filter_map(|(name, path)| {
        let network = name.strip_prefix("predict/")?.strip_suffix("/test/outputs.safetensors")?;
        Some((network.replace('/', "."), path))
    });
    let mut compared = 0;
    for (network, path) in own {
        let new = prediction.path(&format!("predict/0/{network}.safetensors"));
        assert_eq!(new.file_name(), path.file_name(), "{network}");
        compared += 1;
    }
    assert!(compared > 0);
}

/// A desk whose test rows fill several batches.
fn desk() -> Desk {
    let desk = leaves::desk();
    let mut sheet = desk.read("leaves/sample_submission.csv");
    for number in 0..9 {
        desk.write(
            &format!("leaves/test_images/t{number}.png"),
            leaf(200 + number, 1).encode_png(),
        );
        sheet += &["t", &number.to_string(), ",0\n"].concat();
    }
    desk.write("leaves/sample_submission.csv", sheet);
    desk
}

#[test]
fn unlike_members_share_a_pass_and_the_prediction_is_recorded_and_audited() {
    let desk = desk();
    let run = desk.run(&format!("{TINY} {UNLIKE} --fold 0 --threads 2"));
    let new = desk.predict("latest --data leaves --out out/new.csv --verbose");
    assert!(new.log.contains("passes over the images: 1"), "{}", new.log);
    has_the_outputs_of(&new, &run);
    assert_eq!(desk.read("out/new.csv"), desk.read(run.path("submission/submission.csv")));
    assert_eq!((&new.answer["rows"], text(&new.answer["predicts"])), (&11.into(), run.id()));
    desk.host("runs").ends(0, &[&format!("prediction of {}", &run.id()[..12])]);
    assert_eq!(desk.json("score latest --labels out/new.csv")["score"]["value"], 1.0);
    assert!(desk.read("registry.toml").contains("\nformat = 2\n"));

    desk.host("gc --unfinished").ends(0, &[]);
    desk.host("audit latest --level predictions")
        .ends(0, &["files that it took from run", "3 tasks"]);
    desk.host("audit latest --level replay").ends(3, &["a prediction trains nothing"]);

    // Its bundle stands alone, but only the run's own can show where the weights came from.
    desk.host("export latest --out new.tar").ends(0, &[]);
    desk.host("import new.tar --root auditor").ends(0, &[]);
    desk.host("audit latest --root auditor --data leaves --level predictions --trust-plugin")
        .ends(3, &["which is not here; import its bundle", "3 tasks"]);
    desk.host("predict latest --root auditor --data leaves --out x.csv").ends(2, &["is not here"]);

    desk.host(&format!("export {} --out run.tar", run.id())).ends(0, &[]);
    desk.host("import run.tar --root auditor").ends(0, &[]);
    desk.host(&format!("audit {} --root auditor --data leaves", new.id())).ends(0, &[]);
    let cramped = desk.predict(
        "latest --root auditor --data leaves --out x.csv --memory-cache 0 --loader-threads 3 --verbose",
    );
    assert!(cramped.log.contains("passes over the images: 3"), "{}", cramped.log);
    assert_eq!(cramped.result(), new.result());
}

#[test]
fn any_folder_of_images_will_do_and_bad_input_is_named_before_anything_is_recorded() {
    let desk = leaves::desk();
    let run = desk.run(&format!("{TINY} --fold 0"));
    fs::remove_dir_all(desk.path("leaves")).unwrap();
    desk.write("photos/notes.txt", "no image");
    let refused = |options: &str, words: &[&str]| {
        desk.host(&format!("predict latest --data photos {options}")).ends(2, words);
    };
    refused("--out new.csv", &["has neither images nor a sample_submission.csv"]);
    refused("--out photos", &["no place for a file"]);
    for kept in
        ["registry.toml", text(&run.answer["submission"]), run.path("outputs").to_str().unwrap()]
    {
        refused(&format!("--out {kept}"), &["among the files that host keeps"]);
    }
    desk.write("labels.csv", "image_id,label\n007,3\n");
    refused("--out photos/notes.txt", &["one of the data's files"]);
    for precious in ["labels.csv", "tiny.toml"] {
        refused(&format!("--out {precious}"), &["exists and is no result"]);
        refused(&format!("--out new.csv --probabilities {precious}"), &["exists and is no result"]);
    }
    refused("--out tiny.toml/new.csv", &["cannot be written"]);
    refused("--out new.csv --probabilities ./new.csv", &["name one file"]);
    desk.write("photos/a, b.jpg", leaf(1, 2).encode_jpeg(80));
    desk.write("photos/field/007.PNG", leaf(2, 1).encode_png());
    desk.write("photos/cut.png", &leaf(3, 1).encode_png()[..100]);
    refused("--out new.csv", &["cut.png"]);
    assert!(!desk.path("new.csv").exists() && desk.json("runs")[1].is_null());

    fs::remove_file(desk.path("photos/cut.png")).unwrap();
    let ids = || {
        let new = desk.predict("latest --data photos --out new.csv");
        new.rows("submission/submission.csv", ["image_id"]).concat()
    };
    assert_eq!(ids(), ["a, b", "field/007"]);
    desk.write("photos/sample_submission.csv", "image_id,label\n007,0\n");
    assert_eq!(ids(), ["007"]);
    fs::rename(desk.path("photos/field"), desk.path("photos/train_images")).unwrap();
    refused("--out new.csv", &["has no images in test_images/"]);
}

#[test]
fn a_pretrained_network_that_predicts_as_it_is_travels_in_the_bundle() {
    let desk = leaves::desk();
    let mut tensors =
        desk.run(&format!("{TINY} --fold 0")).tensors("train/a/fold-0/weights.safetensors");
    let width = tensors
        .iter()
        .find(|(name, it)| name.starts_with("heads.") && it.dim() == 2)
        .unwrap()
        .1
        .size()[1];
    let weight = Tensor::arange(7 * width, (Kind::Float, tch::Device::Cpu)).sin().view([7, width]);
    tensors.extend([("fc.bias".to_owned(), weight.select(1, 0)), ("fc.weight".to_owned(), weight)]);
    host_nn::tensor_file::write(&desk.path("other.safetensors"), &Vec::from_iter(tensors)).unwrap();
    let run = desk.run(&format!(
        "{TINY} --fold 0 --profile two --set ensemble.features=[{{name='b'}}] \
         --set members.b={{weights='other.safetensors',original_head=7,stages=[]}}"
    ));
    fs::remove_file(desk.path("other.safetensors")).unwrap();
    desk.host("gc").ends(0, &[]);
    desk.host("export latest --out run.tar").ends(0, &[]);
    desk.host("import run.tar --root other").ends(0, &[]);
    has_the_outputs_of(&desk.predict("latest --root other --data leaves --out new.csv"), &run);
}

#[test]
fn ten_times_the_images_take_no_more_memory_than_their_rows() {
    const PEAK: &str = "import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
    let desk = leaves::desk();
    desk.run(&format!("{TINY} --fold 0 --set size=128 --set stages.main={{epochs=1,steps=1}}"));
    let image = leaf(0, 2).encode_jpeg(90);
    let [few, many] = [50, 500].map(|count| {
        (0..count).for_each(|number| desk.write(&format!("{count}/{number}.jpg"), &image));
        let mut measured = python();
        measured.args(["-c", PEAK]);
        let command = desk.command(&format!("predict latest --data {count} --out new.csv"));
        succeed(&mut wrapped(measured, &command)).trim().parse::<u64>().unwrap()
    });
    // In kB. The 450 further images have 22,000 at the model's size.
    assert!(many < few + 10_000, "{few} and {many}");
}

//! `host export --for-predict`.

use std::fs;
use std::process::Command;

use host_testing::succeed;

use crate::leaves::{self, TINY};
use crate::support::{Desk, Said};

/// Makes `input` read-only, in namespaces that have no network.
const SEAL: &str = r#"PATH=/usr/bin:/bin mount --bind -o ro ../input ../input && exec "$@""#;

/// The pack's script in an empty environment, as in a notebook. Where the system allows no
/// namespaces, it has no `PATH` and no cache all the same.
fn offline(desk: &Desk, options: &str) -> Said {
    let unshare = || {
        let mut unshare = Command::new("/usr/bin/unshare");
        unshare.args(["-rnm", "/bin/sh", "-c", SEAL, "sh", "/usr/bin/env"]);
        unshare.current_dir(desk.path("working"));
        unshare
    };
    let can_seal = unshare().output().is_ok_and(|it| it.status.success());
    let mut command = if can_seal { unshare() } else { Command::new("/usr/bin/env") };
    command.args(["-i", "PATH=", "HOME=/nowhere", "/bin/sh", "../input/my pack/predict"]);
    Said::by(command.args(options.split(' ')).current_dir(desk.path("working")))
}

#[test]
fn a_pack_repeats_the_submission_with_no_network_no_tools_and_read_only_inputs() {
    let desk = leaves::desk();
    let run =
        desk.run(&format!("{TINY} --set ensemble.blend={{name='stack',rounds=5,min_rows=2}}"));
    desk.host("export latest --for-predict --out leaves").ends(2, &["leaves exists"]);
    desk.host("export latest --for-predict --out pack.tar")
        .ends(0, &["unpack it, and run: sh pack/predict"]);
    succeed(Command::new("tar").args(["-xf", "pack.tar"]).current_dir(desk.path("")));
    desk.write("working/.keep", "");
    fs::create_dir(desk.path("input")).unwrap();
    fs::rename(desk.path("pack"), desk.path("input/my pack")).unwrap();
    fs::rename(desk.path("leaves"), desk.path("input/leaves")).unwrap();
    let object =
        |name| desk.path("input/my pack/objects").join(run.path(name).file_name().unwrap());
    assert!(!object("index/train.json").exists() && !object("ensemble/oof.csv").exists());

    let submission = desk.read(run.path("submission/submission.csv"));
    offline(&desk, "--data ../input/leaves --out submission.csv --root .")
        .ends(0, &["prediction of"]);
    assert_eq!(desk.read("working/submission.csv"), submission);
    desk.host("audit latest --root working").ends(0, &["files that it took from run"]);

    // An upload keeps no file's mode.
    succeed(
        Command::new("chmod")
            .args(["a-x", "host", "predict"])
            .current_dir(desk.path("input/my pack")),
    );
    offline(&desk, "--data ../input/leaves --out again.csv --root again").ends(0, &[]);
    assert_eq!(desk.read("working/again.csv"), submission);

    fs::write(object("train/a/fold-0/weights.safetensors"), "cut off").unwrap();
    offline(&desk, "--data ../input/leaves --out x.csv --root third").ends(2, &["is damaged"]);
}

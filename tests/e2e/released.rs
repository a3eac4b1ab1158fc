//! What each release wrote, as `tests/released/make.sh` packed it, still opens whole.

use std::process::Command;

use host_testing::{succeed, workspace};

use crate::support::{Desk, text};

const PREDICT: &str = "predict latest --root root --data data --out new.csv";

/// Checks the run that every release has left, and returns its files.
fn opened(version: &str) -> Desk {
    let desk = Desk::new();
    let archive = workspace().join(format!("tests/released/{version}.tar.gz"));
    succeed(Command::new("tar").arg("-xzf").arg(archive).current_dir(desk.path("")));
    let runs = desk.json("runs --root root");
    let id = text(&runs[0]["run"]);
    opens_whole(&desk, id, "run.tar", "on 3 held-out rows");

    // The installed plugin stands in for the stored one, and reads its weights and its fit.
    desk.host(PREDICT).ends(0, &["is not trusted", "stands in"]);
    let old = desk.read(format!("root/host-store/runs/{}/submission.csv", &id[..12]));
    assert_eq!(desk.read("new.csv"), old);
    let ids = format!("the registry's {} ids", runs.as_array().unwrap().len() + 1);
    desk.host("audit --all --root root --data data").ends(0, &[&ids]);
    desk
}

/// In its own root, from its bundle, and from a bundle that is written now.
fn opens_whole(desk: &Desk, id: &str, bundle: &str, finding: &str) {
    assert_eq!(desk.json(&format!("import {bundle} --root imported"))["imported"], id);
    desk.host(&format!("export {id} --root root --out again.tar")).ends(0, &[]);
    assert_eq!(desk.json("import again.tar --root again")["imported"], id);
    for root in ["root", "imported", "again"] {
        desk.host(&format!("gc --unfinished --root {root}")).ends(0, &[]);
        let audit = format!("audit {id} --root {root} --data data");
        desk.host(&format!("{audit} --allowed-signers allowed_signers"))
            .ends(0, &["signed by signer", finding]);
    }
}

#[test]
fn version_0_1_opens_whole_though_its_plugin_cannot_predict() {
    let desk = opened("0.1.0");
    // The stored plugin only links to `libreleased.so`.
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-o"]).arg(desk.path("libreleased.so"));
    succeed(cc.arg(workspace().join("tests/released/refusal.c")));
    desk.host_with(&format!("{PREDICT} --trust-plugin"), "LD_LIBRARY_PATH", desk.path(""))
        .ends(0, &["is older than `host predict`", "stands in"]);
}

#[test]
fn version_0_2_opens_whole_with_its_prediction() {
    let desk = opened("0.2.0");
    let runs = desk.json("runs --root root");
    opens_whole(&desk, text(&runs[1]["run"]), "prediction.tar", "files that it took from run");
}

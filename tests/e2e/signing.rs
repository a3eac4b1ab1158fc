//! Signatures, the pinned head, and scoring against hidden labels.

use std::fs::File;
use std::process::Command;

use host_testing::succeed;

use crate::leaves::{self, TINY};
use crate::support::{Desk, text};

/// Makes the key `NAME`, and `NAME.allowed` that allows it.
fn key(desk: &Desk, name: &str) {
    succeed(
        Command::new("ssh-keygen").args(["-t", "ed25519", "-N", "", "-f"]).arg(desk.path(name)),
    );
    desk.write(&format!("{name}.allowed"), format!("{name} {}", desk.read(format!("{name}.pub"))));
}

#[test]
fn a_signature_verifies_here_with_openssh_and_after_an_import() {
    let desk = leaves::desk();
    for name in ["author", "stranger"] {
        key(&desk, name);
    }
    let run = desk.run(TINY);
    desk.host("audit latest --allowed-signers author.allowed").ends(3, &["nobody has signed"]);
    desk.host("audit latest --allowed-signers author.pub").ends(2, &["allows nobody"]);
    desk.host("sign latest --key tiny.toml").ends(2, &["cannot sign with tiny.toml"]);
    let signed = desk.json("sign latest --key author");
    let (statement, signature) = (text(&signed["statement"]), text(&signed["signature"]));
    let content: serde_json::Value = serde_json::from_str(&desk.read(statement)).unwrap();
    assert_eq!(content["_type"], "https://in-toto.io/Statement/v1");
    assert_eq!(content["subject"][0]["digest"]["sha256"], run.id());

    let mut verify = Command::new("ssh-keygen");
    verify.args([
        "-Y",
        "verify",
        "-n",
        "host-run",
        "-I",
        "author",
        "-f",
        "author.allowed",
        "-s",
        signature,
    ]);
    assert!(
        succeed(verify.current_dir(desk.path("")).stdin(File::open(statement).unwrap()))
            .starts_with("Good")
    );
    desk.host("audit latest --allowed-signers author.allowed").ends(0, &["signed by author"]);
    desk.host("audit latest --allowed-signers stranger.allowed").ends(1, &["by no key that"]);

    desk.host("export latest --out run.tar").ends(0, &[]);
    desk.host("import run.tar --root auditor").ends(0, &[]);
    desk.host("audit latest --root auditor --data leaves --allowed-signers author.allowed")
        .ends(0, &["signed by author"]);

    let other = desk.run(&format!("{TINY} --fold 0"));
    desk.write(&format!("host-signatures/{}/stolen.sig", other.id()), desk.read(signature));
    desk.host("audit latest --allowed-signers author.allowed")
        .ends(1, &["stolen.sig is no signature of this run"]);
}

#[test]
fn a_pinned_head_outlasts_new_runs_and_shows_a_shortened_history() {
    let desk = leaves::desk();
    desk.run(TINY);
    let shorter = desk.read("registry.toml");
    desk.run(TINY);
    let audit = format!("audit --all --head {}", desk.host("head").out);
    desk.run(TINY);
    desk.host(&audit).ends(0, &["holds the pinned head"]);
    desk.write("registry.toml", shorter);
    desk.host("audit --all").ends(0, &[]);
    desk.host(&audit).ends(1, &["rewritten or shortened"]);
}

#[test]
fn a_submission_is_scored_against_hidden_labels_in_either_layout() {
    let desk = leaves::desk();
    let answers = desk.run(TINY).rows("submission/submission.csv", ["label"]).concat();
    let wrong = (answers[0].parse::<u32>().unwrap() + 1) % 5;
    desk.write(
        "hidden.csv",
        format!("Label;Image_id;Usage\n{};007;Public\n{wrong};1e5;Private\n", answers[1]),
    );
    assert_eq!(
        desk.json("score latest --labels hidden.csv")["score"],
        serde_json::json!({ "metric": "accuracy", "value": 0.5 })
    );
    desk.host("score latest --labels leaves/train.csv")
        .ends(2, &["`0.jpg`, which the submission lacks"]);

    let run = desk.run("bengali --demo --set stages.cycles.epochs=1");
    assert_eq!(
        desk.json(&format!("score latest --labels {}", text(&run.answer["submission"])))["score"]["value"],
        1.0
    );
    let answers = run.rows("submission/submission.csv", ["target"]).concat();
    let [consonant, root, vowel] = [0, 1, 2].map(|row| answers[row].parse::<u32>().unwrap());
    let header = "image_id,grapheme_root,vowel_diacritic,consonant_diacritic";
    desk.write("hidden.csv", format!("{header}\nTest_0,{root},{},{consonant}\n", (vowel + 1) % 11));
    assert_eq!(desk.json("score latest --labels hidden.csv")["score"]["value"], 0.75);
}

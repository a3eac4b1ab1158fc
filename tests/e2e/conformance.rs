//! `host plugin check`, on plugins that pass and on one that does not.

use serde_json::Value;

use crate::leaves;
use crate::support::{Desk, Said, text};

/// Other tests run the demos at their full length.
const BRIEF: &str = "--threads 1 --set stages.*.epochs=1";

/// The names of the checks that passed.
pub fn passed(said: &Said) -> Vec<String> {
    let answer: Value = serde_json::from_str(&said.out).unwrap();
    let checks = answer["checks"].as_array().unwrap().iter();
    checks.filter(|check| check["passed"] == true).map(|it| text(&it["name"]).to_owned()).collect()
}

#[track_caller]
pub fn conforms(said: &Said) {
    let all = ["handshake", "plan", "demo", "submission", "repeat", "resume", "replay"];
    assert_eq!(passed(said.ends(0, &[])), all);
}

#[test]
fn bengali_conforms() {
    conforms(&Desk::new().host(&format!("plugin check bengali {BRIEF} --json")));
}

#[test]
fn cassava_conforms() {
    let fewer = "--set members.second=false --set members.third=false";
    conforms(&Desk::new().host(&format!("plugin check cassava {BRIEF} {fewer} --json")));
}

#[test]
fn retinopathy_conforms() {
    let fewer = "--set members.efficientnet=false";
    conforms(&Desk::new().host(&format!("plugin check retinopathy {BRIEF} {fewer} --json")));
}

#[test]
fn each_failure_names_its_place_and_a_remedy() {
    let desk = leaves::desk();
    desk.edit("tiny.toml", "\"cassava\"", "\"faulty\"\ndata.fault = \"reverse the rows\"");
    desk.edit("tiny.toml", "{ name = \"horizontal_flip\", p = 0.5 }", "{ name = \"clock\" }");
    let check = || desk.host(&format!("plugin check tiny.toml {BRIEF} --json"));
    assert_eq!(passed(check().ends(4, &["[profiles.demo]", "one must be `demo`"])), ["handshake"]);

    desk.edit(
        "tiny.toml",
        "[profiles.two]",
        "[profiles.demo]\nfolds.name = \"holdout\"\n[profiles.two]",
    );
    let said = check();
    said.ends(4, &["line 2 is for `test-7.png`, and the sample's for `test-0.png`"]);
    said.ends(4, &["the first task to differ is train/a/fold-0", "none from the clock"]);
    assert_eq!(passed(&said), ["handshake", "plan", "demo"]);

    desk.write("plugin.so", "text");
    desk.edit("tiny.toml", "\"faulty\"", "\"./plugin.so\"");
    assert!(passed(check().ends(4, &["cannot open", "must be a cdylib"])).is_empty());
}

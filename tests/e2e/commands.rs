//! The commands that look, time and check.

use crate::leaves::{self, TINY};
use crate::support::{Desk, text};

#[test]
fn every_profile_of_every_solution_has_a_plan() {
    let desk = Desk::new();
    let solutions = desk.json("list");
    let solutions = solutions.as_array().unwrap();
    let pairs: Vec<_> =
        solutions.iter().map(|it| (text(&it["name"]), text(&it["plugin"]))).collect();
    assert_eq!(
        pairs,
        [
            ("bengali", "bengali"),
            ("bengali-bias", "bengali"),
            ("cassava", "cassava"),
            ("retinopathy", "retinopathy")
        ]
    );
    for solution in solutions {
        for profile in solution["profiles"].as_array().unwrap().iter().map(text) {
            let plan = desk
                .json(&format!("run {} --profile {profile} --dry-run", text(&solution["name"])));
            let needs_nothing = plan["missing_inputs"].as_array().unwrap().is_empty();
            assert!(needs_nothing || !["demo", "quick"].contains(&profile));
        }
    }
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 0);
}

#[test]
fn runs_are_listed_and_found_from_a_folder_below_the_root() {
    let desk = leaves::desk();
    assert_eq!(desk.json("runs"), serde_json::json!([]));
    let run = desk.run(TINY);
    let below = |line: &str| {
        crate::support::Said::by(desk.command(line).current_dir(desk.path("leaves"))).json()
    };
    assert_eq!(below("runs --json")[0]["run"], run.id());
    let shown = below(&format!("show {} --json", &run.id()[..6]));
    for artifact in shown["artifacts"].as_array().unwrap() {
        let found = host_abi::Digest::of_file(text(&artifact["path"]).as_ref()).unwrap();
        assert_eq!(found.to_string(), text(&artifact["sha256"]));
    }
    desk.host("show nothing").ends(2, &["nothing"]);
    crate::support::Said::by(desk.command("show").arg("")).ends(2, &["is empty"]);
    desk.host("show latest --root leaves").ends(2, &["no run is recorded in", "leaves"]);
    desk.host("import absent.tar").ends(2, &["there is no file absent.tar"]);
    desk.host("import tiny.toml").ends(2, &["tiny.toml is no bundle"]);
    desk.host(&format!("run {TINY} --root tiny.toml/below")).ends(2, &["tiny.toml is a file"]);
    desk.write("blocked/host-store", "no folder");
    desk.host(&format!("run {TINY} --root blocked")).ends(4, &["give --root"]);
    for line in ["audit --json", "run cassava --jobs 0 --json", "--json nothing"] {
        let said = desk.host(line);
        let answer: serde_json::Value = serde_json::from_str(&said.ends(2, &[]).out).unwrap();
        assert!(said.log.contains(text(&answer["error"])));
    }
}

#[test]
fn a_runs_out_of_fold_file_has_the_runs_score_in_a_blend() {
    let desk = leaves::desk();
    let run = desk.run(TINY);
    let oof = text(&run.answer["oof"]);
    let blend = desk.json(&format!(
        "blend --labels leaves/train.csv --metric accuracy --method mean {oof} {oof}"
    ));
    assert_eq!(blend["score"], run.answer["score"]);
}

#[test]
fn bench_gives_rates_and_an_estimate() {
    let desk = leaves::desk();
    let speed = desk.json(&format!("bench {TINY} --batch 8 --threads 1"));
    let figure = |name: &str| speed.pointer(name).unwrap().as_f64().unwrap();
    assert!(figure("/load") > 0.0 && figure("/batch") == 8.0);
    // Each row is trained on in 2 epochs of one fold and held out once; 2 folds see 2 test rows.
    let expected = 40.0 * 2.0 / figure("/train") + (40.0 + 4.0) / figure("/predict");
    assert!((figure("/estimated_seconds/data") / expected - 1.0).abs() < 1e-9);
}

#[test]
fn doctor_runs_a_kernel() {
    Desk::new().host("doctor").ends(0, &["libcassava.so ran a kernel", "2.11.0"]);
}

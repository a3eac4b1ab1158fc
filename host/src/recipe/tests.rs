use serde_json::json;

use super::*;

const RECIPE: &str = r#"plugin = "test"
seed = 1
[defaults]
batch = 32
optimizer = { name = "adam", decay = 0.1 }
augment = [{ name = "flip", p = 0.5 }, { name = "erase", p = 0.5 }]
[presets.big]
batch = 64
size = 512
[[members]]
name = "a"
[[members]]
name = "b"
use = ["big"]
size = 600
optimizer = { name = "sgd" }
augment.erase.p = 0.9
[profiles.quick]
defaults.batch = 8
members.b = false
"#;

fn resolve(text: &str, profile: Option<&str>, changes: &[&str]) -> Result<Recipe> {
    let change =
        |text: &&str| Change { option: format!("--set {text}"), assignment: (*text).to_owned() };
    let changes: Vec<_> = changes.iter().map(change).collect();
    let tree = Node::parse_file(text, "r.toml", Path::new("/recipes"))?;
    Recipe::resolve("r", tree, profile, &changes)
}

fn members(profile: Option<&str>, changes: &[&str]) -> Value {
    resolve(RECIPE, profile, changes).unwrap().to_json()["members"].take()
}

#[test]
fn a_member_is_the_defaults_then_its_presets_then_its_own_keys() {
    let expected = json!({
        "name": "b", "batch": 64, "size": 600, "optimizer": {"name": "sgd"},
        "augment": [{"name": "flip", "p": 0.5}, {"name": "erase", "p": 0.9}],
    });
    assert_eq!(members(None, &[])[1], expected);
}

#[test]
fn a_profile_changes_defaults_and_removes_members() {
    let members = members(Some("quick"), &[]);
    assert_eq!(members.as_array().unwrap().len(), 1);
    assert_eq!(members[0]["batch"], 8);
}

#[test]
fn a_change_reaches_every_member_or_the_one_that_it_names() {
    let changes = ["batch=4", "members.a.augment.flip=false", "weights=timm/x"];
    let members = members(None, &changes);
    assert_eq!([&members[0]["batch"], &members[1]["batch"]], [4, 4]);
    assert_eq!(members[0]["augment"], json!([{"name": "erase", "p": 0.5}]));
    assert_eq!(members[1]["augment"][0]["name"], "flip");
    assert_eq!(members[1]["weights"], "timm/x");
}

#[test]
fn a_recipe_saved_on_windows_is_the_same_recipe() {
    let saved = format!("\u{feff}{}", RECIPE.replace('\n', "\r\n"));
    let json = |text| resolve(text, None, &[]).unwrap().to_json();
    assert_eq!(json(&saved), json(RECIPE));
}

#[test]
fn mistakes_name_their_place_and_the_nearest_name() {
    let edited = |from, to| resolve(&RECIPE.replace(from, to), None, &[]);
    let set = |change| resolve(RECIPE, None, &[change]);
    for (result, expected) in [
        (
            edited("[defaults]", "[default]"),
            "line 3: unknown key `default`; the nearest is `defaults`",
        ),
        (edited("[\"big\"]", "[\"bug\"]"), "line 14: unknown preset `bug`; the nearest is `big`"),
        (
            edited("augment.erase", "augment.eras"),
            "line 17: unknown item `eras`; the nearest is `erase`",
        ),
        (edited("seed = 1", "seed = nan"), "line 2: this number is out of range"),
        (edited("seed = 1", "seed ="), "r.toml line 2"),
        (resolve(RECIPE, Some("quik"), &[]), "the nearest is `quick`"),
        (set("batch"), "--set batch: expected KEY=VALUE"),
        (
            set("source.titel=x"),
            "--set source.titel=x: unknown key `titel`; the nearest is `title`",
        ),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_plugins_complaint_leads_to_the_line_that_set_the_value() {
    let recipe = resolve(RECIPE, None, &[]).unwrap();
    let blame =
        |path: [&str; 3], message| recipe.blame_at(&path.map(String::from), message).to_string();
    let wrong = blame(["members", "1", "batch"], "too large");
    assert_eq!(wrong, "r.toml line 8: members.b.batch: too large");
    let unknown =
        blame(["members", "0", "optimizer"], "unknown field `decay`, expected `delay` or `x`");
    assert!(unknown.starts_with("r.toml line 5: unknown key `decay`; the nearest is `delay`"));
    assert_eq!(recipe.path_at("members.0.batch", "w"), Path::new("/recipes/w"));
}

#[test]
fn a_damaged_recipe_is_read_or_refused_by_its_line() {
    let mut draws = host_random::Seed::new(0).draws();
    let damage =
        ["", "[", "]", "{", "}", "=", ".", ",", "\"", "\n", "*", "é", "1", "members", "use"];
    for _ in 0..2000 {
        let mut text = RECIPE.to_owned();
        for _ in 0..=draws.below(3) {
            let start = text.floor_char_boundary(draws.below(text.len()));
            let end = text.floor_char_boundary(start + draws.below(6));
            text.replace_range(start..end, damage[draws.below(damage.len())]);
        }
        if let Err(error) = resolve(&text, None, &[]) {
            assert!(error.to_string().contains(" line "), "{error}, of:\n{text}");
        }
    }
}

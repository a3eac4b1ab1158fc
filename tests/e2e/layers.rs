//! Within a crate, dependencies point one way. Cargo sees to that only between crates.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use host_testing::workspace;

/// The code of a module and of its parts. A comment may link to anything.
fn source(path: &Path) -> String {
    if let Ok(parts) = fs::read_dir(path) {
        return parts.map(|part| source(&part.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap_or_default();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// The first word of each path that starts at `crate`.
fn named(source: &str) -> BTreeSet<String> {
    let word = |path: &str| {
        path.trim().split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap().to_owned()
    };
    let paths = source.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.map(word).collect()
}

/// The module behind each name that a crate's root passes on.
fn homes(root: &str) -> BTreeMap<&str, &str> {
    let paths = root
        .split("pub use ")
        .skip(1)
        .filter_map(|rest| rest.split(';').next()?.trim_start_matches("self::").split_once("::"));
    let each = paths.flat_map(|(module, names)| {
        names.split(['{', '}', ',', ' ']).map(move |name| (name, module))
    });
    each.filter(|(name, _)| !name.is_empty()).collect()
}

/// The modules that are left once all are gone that need no other, or that no other needs.
fn in_cycles(mut needs: BTreeMap<String, BTreeSet<String>>) -> Vec<String> {
    loop {
        let before = needs.clone();
        needs.retain(|module, own| {
            let others = || before.iter().filter(|(other, _)| *other != module);
            others().any(|(other, _)| own.contains(other))
                && others().any(|(_, theirs)| theirs.contains(module))
        });
        if needs == before {
            return needs.into_keys().collect();
        }
    }
}

#[test]
fn a_cycle_is_found_and_what_only_touches_it_is_not_named() {
    let modules = [
        ("top", "use crate::a::A;"),
        ("a", "use crate::{Result, b, bottom};"),
        ("b", "crate::a::run()"),
        ("bottom", "use crate::bottom::Own;"),
    ];
    assert_eq!(
        in_cycles(modules.map(|(name, text)| (name.to_owned(), named(text))).into()),
        ["a", "b"]
    );
}

#[test]
fn no_modules_need_each_other() {
    let crates =
        |folder| fs::read_dir(workspace().join(folder)).unwrap().map(|it| it.unwrap().path());
    let others = ["host", "plugins/bengali/parquet"].map(|it| workspace().join(it));
    for folder in crates("sdk").chain(crates("plugins")).chain(others).filter(|it| it.is_dir()) {
        let root = source(&folder.join("src/lib.rs"));
        let homes = homes(&root);
        let home = |name: String| homes.get(&*name).map_or(name.clone(), |&it| it.to_owned());
        let needs = |path: PathBuf| {
            let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
            (name, named(&source(&path)).into_iter().map(home).collect())
        };
        let paths = fs::read_dir(folder.join("src")).unwrap().map(|it| it.unwrap().path());
        assert_eq!(in_cycles(paths.map(needs).collect()), [""; 0], "in {}", folder.display());
    }
}

#[test]
fn a_name_that_the_root_passes_on_leads_to_its_module() {
    let found = homes("mod a;pub use self::a::{One, Two};pub use b::Three;");
    assert_eq!(found, [("One", "a"), ("Two", "a"), ("Three", "b")].into());
}

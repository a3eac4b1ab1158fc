//! Within a crate, dependencies point one way. Cargo sees to that only between crates.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use host_testing::workspace;

/// All the source of a module, with that of its parts.
fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(parts) => parts.map(|part| source(&part.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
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
    let sdk = ["abi", "kernels", "nn", "optim", "plugin", "runtime", "vision"];
    let plugins = ["bengali", "bengali/parquet", "cassava", "retinopathy"];
    let folders = sdk.map(|name| format!("sdk/{name}/src")).into_iter();
    let folders = folders.chain(plugins.map(|name| format!("plugins/{name}/src")));
    for folder in folders.chain(["host/src".to_owned()]) {
        let paths = fs::read_dir(workspace().join(&folder)).unwrap().map(|it| it.unwrap().path());
        let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
        let needs = paths.map(|path| (name(&path), named(&source(&path)))).collect();
        assert_eq!(in_cycles(needs), [""; 0], "in {folder}");
    }
}

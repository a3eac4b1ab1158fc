//! Turns a plugin's complaint about a recipe into the line to mend.

use super::TOP_KEYS;
use super::node::Node;
use crate::words::unknown;

/// The deepest node on the way to `path`.
pub fn nearest<'a>(tree: &'a Node, path: &[String]) -> &'a Node {
    match path.split_first() {
        Some((key, rest)) => tree.get(key).map_or(tree, |child| nearest(child, rest)),
        None => tree,
    }
}

pub fn error(tree: &Node, path: &[String], message: &str) -> anyhow::Error {
    // A plugin's own checks put the table's name first: "backbone: unknown variant ...".
    if let Some((key, rest)) = message.split_once(": ")
        && nearest(tree, path).get(key).is_some()
    {
        return error(tree, &[path, &[key.to_owned()]].concat(), rest);
    }
    let node = nearest(tree, path);
    // serde puts names between backticks: first the wrong one, then those it expected.
    let mut names = message.split('`').skip(1).step_by(2);
    let Some(name) = names.next() else {
        return described(tree, path, message);
    };
    // Its path stops at a tagged enum, so the culprit may lie deeper.
    if message.starts_with("unknown field") {
        let is_the_key = path.last().is_some_and(|key| key == name);
        let deeper = node.search(&|table| table.get(name));
        let culprit = deeper.filter(|_| !is_the_key).unwrap_or(node);
        let table = nearest(tree, &path[..path.len() - usize::from(is_the_key)]);
        if let Some(place) = table.deeper_place_of(name).filter(|_| is_the_key) {
            return culprit.origin.error(format!("unknown key `{name}` here; there is `{place}`"));
        }
        // `--set` takes what is no top-level key for a member's.
        let may_be_top = path.len() == 3 && path[0] == "members" && is_the_key;
        let top = TOP_KEYS.into_iter().filter(|_| may_be_top);
        culprit.origin.error(unknown("key", name, names.chain(top)))
    } else if message.starts_with("unknown variant") {
        let culprit = node.search(&|value| (value.text() == Some(name)).then_some(value));
        (culprit.unwrap_or(node).origin).error(unknown("name", name, names))
    } else {
        described(tree, path, message)
    }
}

/// The message after the line and the path, with a list's items called by their names.
fn described(tree: &Node, path: &[String], message: &str) -> anyhow::Error {
    let message = in_plain_words(message);
    let label = |depth: usize| {
        let key = path[depth].as_str();
        let name = nearest(tree, &path[..=depth]).get("name").and_then(Node::text);
        name.filter(|_| key.parse::<usize>().is_ok()).unwrap_or(key)
    };
    let keys: Vec<&str> = (0..path.len()).map(label).collect();
    let origin = &nearest(tree, path).origin;
    if keys.is_empty() {
        origin.error(message)
    } else {
        origin.error(format!("{}: {message}", keys.join(".")))
    }
}

/// serde speaks of Rust's fields and types.
fn in_plain_words(message: &str) -> String {
    let (start, wanted) = message.rsplit_once("expected ").unwrap_or_default();
    match wanted {
        "u8" | "u16" | "u32" | "u64" | "usize" => {
            format!("{start}expected a whole number, 0 or more")
        }
        "i32" | "i64" => format!("{start}expected a whole number"),
        "f32" | "f64" => format!("{start}expected a number"),
        _ => message.replace("missing field", "missing key"),
    }
}

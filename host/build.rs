//! Packs the SDK, the plugins and the recipes into the binary, which builds plugins from them.

#[path = "src/sources/archive.rs"]
mod archive;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

const CARRIED: [&str; 4] = ["Cargo.lock", "plugins", "sdk", "solutions"];
const LEFT_OUT: [&str; 4] = ["benches", "examples", "target", "tests"];
/// Crates that the profile names.
const NOT_CARRIED: [&str; 5] = ["faulty", "host", "host-e2e", "starter", "tags"];

fn main() -> Result<(), Box<dyn Error>> {
    env::set_current_dir("..")?;
    let mut archive = tar::Builder::new(Vec::new());
    let mut add = |path: &Path, content: &[u8]| archive::append(&mut archive, path, content);

    println!("cargo::rerun-if-changed=../Cargo.toml");
    add(Path::new("Cargo.toml"), carried_manifest()?.as_bytes())?;
    for top in CARRIED {
        println!("cargo::rerun-if-changed=../{top}");
        let wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            !name.starts_with('.') && !LEFT_OUT.contains(&name.as_ref())
        };
        for entry in WalkDir::new(top).sort_by_file_name().into_iter().filter_entry(wanted) {
            let entry = entry?;
            if entry.file_type().is_file() {
                add(entry.path(), &fs::read(entry.path())?)?;
            }
        }
    }

    let bytes = archive.into_inner()?;
    let digest = hex::encode(Sha256::digest(&bytes));
    println!("cargo::rustc-env=SOURCES_DIGEST={digest}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    Ok(fs::write(out.join("sources.tar"), bytes)?)
}

/// The workspace's manifest without the host and its tests. Its plugins have no symbols, which
/// would be a third of each copy in a package or a store.
fn carried_manifest() -> Result<String, Box<dyn Error>> {
    let mut manifest: toml::Value = toml::from_str(&fs::read_to_string("Cargo.toml")?)?;
    let workspace = &mut manifest["workspace"];
    workspace["members"] = vec!["plugins/*", "sdk/*"].into();
    workspace["default-members"] = vec!["plugins/*"].into();
    // Cargo would take these crates for the checkout's own where both use one target folder.
    let version = format!("{}+carried", env::var("CARGO_PKG_VERSION")?);
    workspace["package"]["version"] = version.into();
    if let Some(packages) = manifest["profile"]["release"]["package"].as_table_mut() {
        packages.retain(|name, _| !NOT_CARRIED.contains(&name));
        for plugin in fs::read_dir("plugins")? {
            let name = plugin?.file_name().to_string_lossy().into_owned();
            packages.insert(name, toml::toml! { strip = "symbols" }.into());
        }
    }
    Ok(toml::to_string(&manifest)?)
}

//! `host setup`

use std::path::Path;

use anyhow::Result;
use fs_err as fs;
use serde_json::json;

use crate::setup::libtorch::{Flavour, Libtorch};
use crate::setup::{lightgbm, plugins, sources};
use crate::terminal::{Answer, columns};

pub fn setup(copy_to: Option<&Path>) -> Result<Answer> {
    let libtorch = Libtorch::find_or_fetch(Flavour::Cpu)?;
    let mut lines = vec![format!("libtorch\t{}", libtorch.folder.display())];
    let mut json = json!({ "libtorch": libtorch.folder });
    for name in sources::plugins()? {
        let mut path = plugins::find_or_build(&name, &libtorch)?.path;
        if let Some(folder) = copy_to {
            let copy = folder.join(plugins::BESIDE_HOST).join(plugins::file_name(&name));
            copy_file(&path, &copy)?;
            path = copy;
        }
        lines.push(format!("{name}\t{}", path.display()));
        json["plugins"][name] = json!(path);
    }
    let lightgbm = lightgbm::find_or_fetch()?;
    lines.push(format!("lightgbm\t{}", lightgbm.display()));
    json["lightgbm"] = json!(lightgbm);
    if let Some(folder) = copy_to {
        copy_file(&lightgbm, &folder.join(plugins::BESIDE_HOST).join(lightgbm::FILE))?;
        copy_file(&std::env::current_exe()?, &folder.join("host"))?;
    }
    Ok(Answer::new(columns(lines), json))
}

/// Safe even where both paths are one file, which a plain copy would empty.
fn copy_file(from: &Path, to: &Path) -> Result<()> {
    let permissions = fs::metadata(from)?.permissions();
    crate::files::write_whole(to, &fs::read(from)?)?;
    Ok(fs::set_permissions(to, permissions)?)
}

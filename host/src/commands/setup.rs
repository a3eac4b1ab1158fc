//! `host setup`

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use crate::setup::libtorch::{Flavour, Libtorch};
use crate::setup::package::Package;
use crate::setup::{lightgbm, plugins};
use crate::sources;
use crate::terminal::{Answer, columns};

pub fn setup(copy_to: Option<&Path>) -> Result<Answer> {
    let package = copy_to.map(Package);
    let libtorch = Libtorch::find_or_fetch(Flavour::Cpu)?;
    let mut lines = vec![format!("libtorch\t{}", libtorch.folder.display())];
    let mut json = json!({ "libtorch": libtorch.folder });
    for name in sources::plugins()? {
        let mut library = plugins::find_or_build(&name, &libtorch)?;
        if let Some(package) = &package {
            library = package.add_plugin(&name, &library)?;
        }
        lines.push(format!("{name}\t{}", library.path.display()));
        json["plugins"][name] = json!(library.path);
    }
    let lightgbm = lightgbm::find_or_fetch()?;
    lines.push(format!("lightgbm\t{}", lightgbm.display()));
    json["lightgbm"] = json!(lightgbm);
    if let Some(package) = &package {
        package.add_lightgbm(&lightgbm)?;
        package.add_recipes()?;
        package.add_host()?;
    }
    Ok(Answer::new(columns(lines), json))
}

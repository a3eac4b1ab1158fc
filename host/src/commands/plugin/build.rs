//! `host plugin build`

use std::path::{self, Path};

use anyhow::Result;
use fs_err as fs;
use serde_json::json;

use super::{FOR_EDITORS, SCHEMA, lay_out_sdk};
use crate::setup::library::file_name;
use crate::setup::libtorch::{Flavour, Libtorch};
use crate::setup::plugins;
use crate::setup::project::Project;
use crate::sources::MANIFEST;
use crate::terminal::{Answer, columns};
use crate::{files, schema};

pub fn build(folder: &Path, out: Option<&Path>) -> Result<Answer> {
    let project = Project::open(folder)?;
    let (name, libtorch) = (project.name.clone(), Libtorch::find_or_fetch(Flavour::Cpu)?);
    let built = project.build(&libtorch)?;
    let schema = schema::Described::by(&built, &libtorch)?.for_editors();
    if fs::read_to_string(folder.join(MANIFEST))?.contains(FOR_EDITORS) {
        lay_out_sdk(folder)?;
        let file = folder.join(FOR_EDITORS).join(SCHEMA);
        files::write_whole(&file, &serde_json::to_vec_pretty(&schema)?)?;
    }

    let home = out.map_or_else(plugins::installed, |out| Ok(path::absolute(out)?))?;
    let library = built.copy_to(home.join(file_name(&name)))?.path;
    if out.is_none() && plugins::find(&name)?.is_none_or(|found| found.path != library) {
        tracing::warn!("another plugin has the name `{name}`; recipes find this one by its path");
    }
    let lines = [format!("plugin\t{name}"), format!("library\t{}", library.display())];
    Ok(Answer::new(columns(lines), json!({ "plugin": name, "library": library })))
}

//! `host schema`

use anyhow::Result;
use serde_json::json;

use crate::recipe::Recipe;
use crate::schema::Described;
use crate::setup::libtorch::{Flavour, Libtorch};
use crate::setup::plugins;
use crate::sources;
use crate::terminal::Answer;

pub fn schema(solution: Option<&str>, as_page: bool) -> Result<Answer> {
    let recipe = solution.map(|solution| Recipe::load(solution, None, &[])).transpose()?;
    let libtorch = &Libtorch::find_or_fetch(Flavour::Cpu)?;
    let described = if let Some(recipe) = recipe {
        Described::by(&plugins::for_recipe(&recipe, libtorch)?, libtorch)?
    } else {
        let describe = |name: String| {
            let described = Described::by(&plugins::find_or_build(&name, libtorch)?, libtorch)?;
            Ok((name, described))
        };
        Described::by_any(sources::plugins()?.into_iter().map(describe).collect::<Result<_>>()?)?
    };
    if as_page {
        let page = described.page();
        return Ok(Answer::new(page.clone(), json!({ "page": page })));
    }
    let schema = described.for_editors();
    Ok(Answer::new(format!("{schema:#}\n"), schema))
}

//! The plugin's side of the C table: requests in, events out, and no panic across.

mod export;

pub use host_abi::{ABI_VERSION, Table};
use host_abi::{DATA, Request};
use serde_json::{Value, json};

pub use self::export::serve;
use crate::recipe::Recipe;
use crate::{Data, Plugin, Result, bench, compare, engine, plan, tasks};

fn answer<P: Plugin>(request: &[u8]) -> Result<Value> {
    Ok(match serde_json::from_slice(request)? {
        Request::Schema => crate::schema::of(&P::SCHEMAS, P::STEPS),
        Request::Plan { recipe, selection, supply } => {
            json!(plan::plan(&Recipe::<P>::read(recipe)?, &selection, &supply)?)
        }
        Request::PlanPrediction(request) => json!(plan::prediction::plan::<P>(&request)?),
        Request::Demo { recipe, folder } => {
            let data = Recipe::<P>::read(recipe)?.data;
            fs_err::create_dir(folder.join(DATA))?;
            data.demo(&folder.join(DATA))?;
            for input in P::Data::INPUTS {
                fs_err::create_dir(folder.join(input.name))?;
                data.demo_input(input.name, &folder.join(input.name))?;
            }
            Value::Null
        }
        Request::Task(request) => json!(tasks::run::<P>(&request)?),
        Request::Stretches(recorded) => json!(tasks::stretches::<P>(&recorded)?),
        Request::Replay { recorded, stretch, seconds } => {
            json!(tasks::replay::<P>(&recorded, stretch, seconds)?)
        }
        Request::Probe(compute) => json!(engine::probe(&compute)?),
        Request::Compare { recipe, compute } => {
            json!(compare::members(&Recipe::<P>::read(recipe)?, &compute)?)
        }
        Request::Illustrate(request) => json!(tasks::illustrate::<P>(&request)?),
        Request::Bench(request) => json!(bench::bench::<P>(&request)?),
    })
}

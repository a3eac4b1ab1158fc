//! The time of a whole recipe, from the rates of one member.

use std::collections::BTreeMap;

use host_abi::{BenchRequest, Compute};
use host_random::Seed;
use host_tables::{Folds, Target};
use serde_json::json;

use super::seconds;
use crate::engine::Net;
use crate::plan::fold_count;
use crate::recipe::{Keep, Member, Recipe, snapshots};
use crate::{Data, Ensemble, FitsOn, Plugin, Result};

/// Seconds for each training row and each test row, without external inputs. Other members are
/// taken to be slower or faster than the timed one as their passes over two images are.
pub fn whole_recipe<P: Plugin>(
    recipe: &Recipe<P>,
    timed: &Member<P>,
    (train, predict): (f64, f64),
    request: &BenchRequest,
) -> Result<(f64, f64)> {
    let (targets, folds) =
        (recipe.data.labels().targets, f64::from(fold_count(recipe, Some(&request.data))?));
    let held_out = match recipe.folds {
        Folds::Holdout { share, .. } => share,
        Folds::None {} => 0.0,
        _ => 1.0 / folds,
    };
    let mut known = BTreeMap::new();
    let mut cost = |member: &Member<P>| {
        let architecture = json!([member.model, member.size]).to_string();
        known
            .entry(architecture)
            .or_insert_with(|| pass_seconds(member, &targets, &request.compute))
            .clone()
    };
    let (mut per_training_row, mut per_test_row) = (0.0, 0.0);
    for member in &recipe.members {
        let slowness = cost(member)? / cost(timed)?;
        let epochs = |counts: fn(Keep) -> bool| {
            member
                .stages
                .iter()
                .filter(|stage| counts(stage.keep))
                .map(|stage| stage.epochs)
                .sum::<usize>() as f64
        };
        let networks = snapshots(&member.stages).len() as f64;
        let on_training = recipe.ensemble.fits_on() == FitsOn::Training;
        let passes = if on_training {
            recipe.ensemble.training_passes(&member.name).len() as f64
        } else {
            0.0
        };
        let looks =
            epochs(|keep| keep == Keep::Best) + networks * member.held_out_views().len() as f64;
        let trained = (1.0 - held_out) * (epochs(|_| true) / train + networks * passes / predict);
        per_training_row += slowness * folds * (trained + held_out * looks / predict);
        let test_folds =
            if member.test_folds.is_empty() { folds } else { member.test_folds.len() as f64 };
        per_test_row += slowness * test_folds * networks * member.views.len() as f64 / predict;
    }
    Ok((per_training_row, per_test_row))
}

fn pass_seconds<P: Plugin>(
    member: &Member<P>,
    targets: &[Target],
    compute: &Compute,
) -> Result<f64> {
    let net = Net::new(
        &member.blueprint(),
        P::Data::CHANNELS,
        &member.targets(targets),
        compute,
        Seed::new(0),
    )?;
    let pixels = vec![0; 2 * net.image_length()];
    net.infer(&pixels)?;
    seconds(|| net.infer(&pixels).map(drop))
}

//! Times one member's loader, training and prediction.

mod estimate;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use host_abi::{BenchRequest, DATA, Speed};
use host_random::Seed;
use host_tables::Problems;
use serde_json::json;
use tch::Tensor;

use self::estimate::whole_recipe;
use crate::data::{Pictures, Sample, Survey};
use crate::engine::{Batch, Feed, Footprint, Net, Row, Stepper, Workspace};
use crate::recipe::{Member, Recipe};
use crate::tasks::split_samples;
use crate::{Data, Failure, Folder, Plugin, Result, Split};

const LOADED_ROWS: usize = 100;
/// A card works behind the host, so it is timed over several batches.
const BATCHES_ON_A_CARD: usize = 10;
const PATIENCE: Duration = Duration::from_secs(2);

pub fn bench<P: Plugin>(request: &BenchRequest) -> Result<Speed> {
    let recipe = &Recipe::<P>::read(request.recipe.clone())?;
    let place = request.member.as_ref().map(|name| recipe.place_of(name)).transpose()?;
    let member = &recipe.members[place.unwrap_or(0)];
    let (seed, targets) = (Seed::new(0), member.targets(&recipe.data.labels().targets));
    let net = Net::new(&member.blueprint(), P::Data::CHANNELS, &targets, &request.compute, seed)?;

    // A member that is never trained is timed as if it were.
    let mut regime = member.regime();
    if !member.is_trained() {
        regime
            .stages
            .push(serde_json::from_value(json!({ "name": "", "epochs": 1, "schedule": {} }))?);
    }
    let footprint = Footprint::of(&net, &regime)?;
    let rows =
        request.batch.unwrap_or_else(|| member.batch.min(1 << footprint.largest_batch().ilog2()));
    footprint.require(rows, regime.accumulate)?;
    let batch = Batch::random(rows, net.image_length(), &targets, seed);
    let counts: Vec<_> = targets.iter().map(|target| vec![1; target.classes]).collect();
    let mut stepper = Stepper::new(&net, &regime, regime.longest_stage(), &counts);
    stepper.capture(&[rows], &targets)?;
    let batches = if net.device.is_cuda() { BATCHES_ON_A_CARD } else { 1 };
    let train = rate(batches * rows, || {
        let step = |_| {
            let loss = stepper.accumulate(&batch, 1.0, seed);
            stepper.update(1e-6);
            loss
        };
        // The sum is queued after the last update, so reading it waits for that too.
        let losses: Vec<_> = (0..batches).map(step).collect();
        Tensor::stack(&losses, 0).sum(None).f_double_value(&[]).map(drop).map_err(Failure::task)
    })?;
    let predict =
        rate(batches * rows, || (0..batches).try_for_each(|_| net.infer(&batch.pixels).map(drop)))?;
    let (numerics, fast_paths) = (net.numerics.clone(), net.outputs(Vec::new()).fast_paths);
    drop(stepper);
    drop(net);

    let folder = &Folder::open(&request.data, &request.manifest)?;
    let (first_load, load) = loading(recipe, member, folder, request)?;
    let count = |split| split_samples(&recipe.data, folder, split).map(|samples| samples.ids.len());
    Ok(Speed {
        member: member.name.clone(),
        batch: rows,
        load,
        first_load,
        train,
        predict,
        rows: (count(Split::Train)?, count(Split::Test)?),
        seconds_per_row: whole_recipe(recipe, member, (train, predict), request)?,
        numerics,
        fast_paths,
    })
}

/// Images/s of the best of at least two calls, after one that warms up.
fn rate(images: usize, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    work()?;
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.len() < 2 || began.elapsed() < PATIENCE {
        times.push(seconds(&mut work)?);
    }
    Ok(images as f64 / times.into_iter().fold(f64::MAX, f64::min))
}

fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let began = Instant::now();
    work().map(|()| began.elapsed().as_secs_f64())
}

/// Images/s on one thread: from the files, and once they are decoded.
fn loading<P: Plugin>(
    recipe: &Recipe<P>,
    member: &Member<P>,
    folder: &Folder,
    request: &BenchRequest,
) -> Result<(f64, f64)> {
    let (data, cache) = (&recipe.data, &request.cache);
    let mut samples = split_samples(data, folder, Split::Train)?;
    samples.ids.truncate(LOADED_ROWS);
    samples.labels.iter_mut().for_each(|labels| labels.truncate(LOADED_ROWS));
    let mut survey =
        Survey { data, folder, folder_name: DATA, cache, problems: Problems::default() };
    let sets = Vec::from_iter(survey.of(Split::Train.name(), Ok(samples))?.map(|(set, _)| set));
    survey.problems.finish()?;

    let row = |row| Row {
        sample: Sample { set: 0, row },
        labels: sets[0].labels_of(row),
        sometimes: None,
    };
    let rows: Vec<_> = (0..sets[0].rows()).map(row).collect();
    let folders = BTreeMap::from([(DATA.to_owned(), request.data.clone())]);
    let pictures = Pictures::open(data, sets, &folders, &member.prepare, member.size, cache)?;
    let feed = Feed::new(&pictures, &rows, member.size, &member.regime())?;
    let (order, mut workspace) = ((0..rows.len()).collect::<Vec<_>>(), Workspace::default());
    let mut epochs = (0..).map(|epoch| Seed::new(0).at(epoch));
    let mut epoch = |seed| {
        order
            .chunks(member.batch)
            .try_for_each(|rows| feed.batch(rows, seed, seed, &mut workspace).map(drop))
    };

    let first = rows.len() as f64 / seconds(|| epoch(Seed::new(1)))?;
    // Epochs differ in their draws, so this is a mean and not a best.
    let (began, mut images) = (Instant::now(), 0);
    while let Some(seed) = epochs.next().filter(|_| began.elapsed() < PATIENCE) {
        epoch(seed)?;
        images += rows.len();
    }
    Ok((first, images as f64 / began.elapsed().as_secs_f64()))
}

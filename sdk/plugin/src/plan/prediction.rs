//! The plan of `host predict`: a finished run's networks and fitted ensemble, on another folder.

use host_abi::{Artifact, DATA, Plan, PredictionRequest, Products, SetFiles, Task};
use serde::Deserialize;

use super::Needs;
use super::networks::prediction_of;
use crate::recipe::{Recipe, snapshots};
use crate::tasks::artifacts::{self, EXAMPLE, Subject, TEST};
use crate::tasks::{Intake, Job, Predict, PredictTogether, Submit, Weights};
use crate::{Data, Failure, Plugin, Result};

/// A member by its place in the recipe, and one of its folds.
type Network = (usize, u32);

pub fn plan<P: Plugin>(request: &PredictionRequest) -> Result<Plan> {
    let (recipe, run) = (&Recipe::<P>::read(request.recipe.clone())?, &request.run.to_string());
    let Job::Submission(submit) = Job::<P>::deserialize(&request.submission)? else {
        return Err(Failure::task("the run's submission is a task of another kind"));
    };
    let (set, mut needs) = (artifacts::set(TEST), Needs::default());
    needs.folder(DATA);
    needs.of_run(EXAMPLE, run, set.clone(), "data");
    needs.of_run(artifacts::report(), run, artifacts::report(), "ensemble");
    let intake = Job::<P>::Intake(Intake { data: recipe.data.clone() });
    let mut tasks = vec![needs.into_task(&set.task, &intake)?];

    let mut last = Needs::default();
    for (number, group) in by_precision(recipe, &submit)?.into_iter().enumerate() {
        let (task, mut needs) = (format!("predict/{number}"), Needs::default());
        needs.artifact(set.clone());
        let networks: Vec<_> =
            group.into_iter().map(|network| describe(recipe, network, run, &mut needs)).collect();
        for Predict { member, fold, subject, .. } in &networks {
            let file = Artifact { task: task.clone(), file: artifacts::outputs_of(member, *fold) };
            last.renamed(artifacts::predictions(member, *fold, subject), file);
        }
        tasks.push(needs.into_task(&task, &Job::PredictTogether(PredictTogether { networks }))?);
    }

    last.artifact(set);
    last.of_run(artifacts::fitted(), run, artifacts::fitted(), "ensemble");
    last.lightgbm_for(std::slice::from_ref(&submit.ensemble));
    let mut members: Vec<_> = submit.networks.iter().map(|(member, _)| member.clone()).collect();
    members.dedup();
    let (job, probabilities) =
        (Job::Probabilities(submit), request.probabilities.then(artifacts::probabilities));
    if let Some(file) = &probabilities {
        tasks.push(last.clone().into_task(&file.task, &job)?);
    }
    last.folder(DATA);
    let submission = artifacts::submission();
    // The run's own settings, to the letter, so that an audit can compare them.
    tasks.push(Task {
        settings: request.submission.clone(),
        ..last.into_task(&submission.task, &job)?
    });

    let fingerprints = artifacts::fingerprints(TEST);
    Ok(Plan {
        members,
        inputs: [].into(),
        tasks,
        rehearsals: Vec::new(),
        sample_submission: P::Data::SAMPLE_SUBMISSION.to_owned(),
        products: Products {
            folds: None,
            sets: vec![SetFiles { name: TEST.to_owned(), fingerprints, folds: None }],
            rows: Vec::new(),
            report: artifacts::layout(),
            submission,
            probabilities,
        },
    })
}

/// The networks that can share a task, which has one set of numerics.
fn by_precision<P: Plugin>(recipe: &Recipe<P>, submit: &Submit<P>) -> Result<Vec<Vec<Network>>> {
    let precision = |place: usize| recipe.members[place].precision;
    let mut groups: Vec<Vec<Network>> = Vec::new();
    for (member, fold) in &submit.networks {
        let place = recipe.place_of(member)?;
        match groups.iter_mut().find(|group| precision(group[0].0) == precision(place)) {
            Some(group) => group.push((place, *fold)),
            None => groups.push(vec![(place, *fold)]),
        }
    }
    Ok(groups)
}

fn describe<P: Plugin>(
    recipe: &Recipe<P>,
    (place, fold): Network,
    run: &str,
    needs: &mut Needs,
) -> Predict<P> {
    let (member, key) = (&recipe.members[place], format!("members.{place}.weights"));
    let weights = if member.is_trained() {
        let trained = |(epoch, file): (usize, String)| {
            let snapshot = artifacts::weights(&member.name, Some(fold), &file);
            needs.of_run(&snapshot, run, snapshot.clone(), &key);
            (epoch, Weights::Trained(snapshot))
        };
        snapshots(&member.stages).into_iter().map(trained).collect()
    } else {
        needs.pretrained(&artifacts::original(&member.name), &member.weights, key);
        vec![(0, Weights::Original)]
    };
    prediction_of(recipe, member, fold, Subject::All(TEST.to_owned()), weights)
}

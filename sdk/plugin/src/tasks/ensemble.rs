//! Fits the ensemble, and scores it and its parts on rows that no fit has seen.

use host_abi::{Outputs, Report, Scored};
use host_blend::cross_fit;
use host_tables::{ClassNames, Decision, LabelSheet, LongForm, Matrix};
use serde::{Deserialize, Serialize};

use super::Context;
use super::artifacts::{self, Subject, TRAIN};
use super::gathered::Gathered;
use crate::{Ensemble, Evidence, Failure, FitsOn, Plugin, Result, Tools};

/// Past this a table keeps only its classes, if the metric needs no more. The raw outputs remain.
const MOST_SCORES_IN_A_TABLE: usize = 5_000_000;

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Combine<P: Plugin> {
    pub ensemble: P::Ensemble,
    pub seed: u64,
    pub labels: LabelSheet,
    #[serde(default, skip_serializing_if = "ClassNames::is_empty")]
    pub class_names: ClassNames,
    pub long_form: Option<LongForm>,
    pub members: Vec<String>,
    pub folds: Vec<u32>,
    /// The inputs that have held-out rows.
    pub scored_inputs: Vec<String>,
    pub optimism: Vec<String>,
}

/// An ensemble's fits, and its decisions on the held-out rows if there are any.
type Outcome<E> = (Vec<<E as Ensemble>::Fitted>, Option<Vec<Decision>>);

impl<P: Plugin> Combine<P> {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Outputs> {
        let (ensemble, tools) = (&self.ensemble, &context.tools(self.labels.targets.clone())?);
        let gather = |set| Gathered::read(context, set, &self.members, &self.folds);
        let held_out = gather(TRAIN)?;
        let (fits, own) = self.fit(ensemble, held_out.as_ref(), tools, context)?;
        let report = Report {
            labels: self.labels.clone(),
            class_names: self.class_names.clone(),
            long_form: self.long_form.clone(),
            scoring: ensemble.scoring(),
            custom_metric: P::METRIC.map(|metric| metric.name.to_owned()),
            custom_metric_is_a_loss: P::METRIC.is_some_and(|metric| !metric.higher_is_better),
            scores: Vec::new(),
            inputs: Vec::new(),
            optimism: self.optimism.clone(),
        };

        let (mut scores, mut inputs) = (Vec::new(), Vec::new());
        let score = |name: &str, file: &str, held_out: &Gathered, decisions: Vec<Decision>| {
            tools.check(&decisions, held_out.rows.len())?;
            score::<P>(&report, name, file, held_out, decisions, context)
        };
        if let (Some(held_out), Some(own)) = (&held_out, own) {
            let mut others = ensemble.comparisons(&held_out.predictions, tools)?;
            for other in ensemble.alternatives() {
                let (_, decisions) = self.fit(&other, Some(held_out), tools, context)?;
                others.extend(decisions.map(|decisions| (other.name(), decisions)));
            }
            for (place, (name, decisions)) in others.into_iter().enumerate() {
                let plain = name.replace(|it: char| !it.is_alphanumeric(), "-");
                scores.push(score(
                    &name,
                    &format!("oof-{place}-{plain}.csv"),
                    held_out,
                    decisions,
                )?);
            }
            scores.push(score(&ensemble.name(), "oof.csv", held_out, own)?);
        }
        for input in &self.scored_inputs {
            if let Some(held_out) = gather(input)? {
                let decisions = ensemble.apply(&fits, &held_out.predictions, tools)?;
                inputs.push(score(input, &format!("oof-of-{input}.csv"), &held_out, decisions)?);
            }
        }

        let report = Report { scores, inputs, ..report };
        context.write(&artifacts::fitted(), &fits)?;
        context.write(&artifacts::report(), &report)?;
        let tables = report.scores.into_iter().chain(report.inputs).map(|scored| scored.file);
        Ok(Outputs {
            results: tables.chain([artifacts::fitted().file]).collect(),
            ..Outputs::default()
        })
    }

    fn fit(
        &self,
        ensemble: &P::Ensemble,
        held_out: Option<&Gathered>,
        tools: &Tools,
        context: &Context<'_>,
    ) -> Result<Outcome<P::Ensemble>> {
        let fits = match ensemble.fits_on() {
            FitsOn::Training => self.fit_on_training_rows(ensemble, tools, context)?,
            FitsOn::Nothing | FitsOn::HeldOut => Vec::new(),
        };
        let Some(held_out @ Gathered { set, rows, folds, predictions }) = held_out else {
            return Ok((fits, None));
        };
        // One rule for all rows sees them all at once, as it will see the test rows.
        if ensemble.fits_on() != FitsOn::HeldOut && fits.len() <= 1 {
            let decisions = ensemble.apply(&fits, predictions, tools)?;
            return Ok((fits, Some(decisions)));
        }
        let (crossed, decisions) = cross_fit(folds, &held_out.truth()[0], |seen, unseen| {
            let fit = if let Some((_, own)) =
                self.folds.iter().zip(&fits).find(|(fold, _)| **fold == folds[unseen[0]])
            {
                own.clone()
            } else {
                let truth = set.truth(&seen.iter().map(|&place| rows[place]).collect::<Vec<_>>());
                let seed = context.seed(self.seed).at(unseen[0] as u64);
                ensemble
                    .fit(&Evidence { passes: vec![predictions.select(seen)], truth, seed }, tools)?
            };
            let decisions =
                ensemble.apply(std::slice::from_ref(&fit), &predictions.select(unseen), tools)?;
            tools.check(&decisions, unseen.len())?;
            Ok::<_, Failure>((fit, decisions))
        })?;
        Ok((if fits.is_empty() { crossed } else { fits }, Some(decisions)))
    }

    /// One fit for each fold.
    fn fit_on_training_rows(
        &self,
        ensemble: &P::Ensemble,
        tools: &Tools,
        context: &Context<'_>,
    ) -> Result<Vec<<P::Ensemble as Ensemble>::Fitted>> {
        let set = context.set(TRAIN)?;
        let passes = ensemble.training_passes(&self.members[0]).len();
        let fit = |&fold: &u32| {
            let pass = |pass| context.predictions(&self.members, fold, &Subject::Training(pass));
            let evidence = Evidence {
                passes: (0..passes).map(pass).collect::<Result<_>>()?,
                truth: set.truth(&context.rows_of(&Subject::Training(0), fold, &set)?),
                seed: context.seed(self.seed).at(fold.into()),
            };
            ensemble.fit(&evidence, tools)
        };
        self.folds.iter().map(fit).collect()
    }
}

/// Writes the table that an audit recomputes the score from.
fn score<P: Plugin>(
    report: &Report,
    name: &str,
    file: &str,
    held_out: &Gathered,
    mut decisions: Vec<Decision>,
    context: &Context<'_>,
) -> Result<Scored> {
    let custom = P::METRIC.map(|metric| metric.of(&held_out.truth(), &decisions));
    let scores = decisions.iter().filter_map(|decision| decision.scores.as_ref());
    let size: usize = scores.map(Matrix::values).map(<[f32]>::len).sum();
    if size > MOST_SCORES_IN_A_TABLE && !report.scoring.metric.needs_scores() {
        for decision in &mut decisions {
            decision.scores = None;
        }
    }
    let table = held_out.table(decisions);
    table.write(&context.output(file), &report.labels).map_err(Failure::task)?;
    let scored = Scored::of(report, name, file, &table);
    Ok(Scored { value: custom.unwrap_or(scored.value), ..scored })
}

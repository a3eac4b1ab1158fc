//! Applies the fitted ensemble to the test predictions.

use host_abi::{DATA, Outputs};
use host_tables::{Decision, write_probabilities};
use serde::{Deserialize, Serialize};

use super::Context;
use super::artifacts::{self, Subject, TEST};
use crate::{Data, Ensemble, Failure, Plugin, Predictions, Result, Tools};

type Fitted<P> = <<P as Plugin>::Ensemble as Ensemble>::Fitted;

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Submit<P: Plugin> {
    pub data: P::Data,
    pub ensemble: P::Ensemble,
    /// Each member and fold that predicts the test rows.
    pub networks: Vec<(String, u32)>,
    /// Whether the metric reads them. Predictions of a run keep the form that it submitted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wants_probabilities: bool,
}

impl<P: Plugin> Submit<P> {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Outputs> {
        let (ids, decisions) = self.decide(P::Ensemble::apply, context)?;
        let file = artifacts::submission().file;
        let mut folder = context.folder(DATA)?;
        folder.wants_probabilities = self.wants_probabilities;
        self.data.submit(&folder, &ids, &decisions, &context.output(&file))?;
        Ok(Outputs { results: vec![file], ..Outputs::default() })
    }

    pub(super) fn probabilities(self, context: &Context<'_>) -> Result<Outputs> {
        let (ids, decisions) = self.decide(P::Ensemble::probabilities, context)?;
        let (file, names) = (artifacts::probabilities().file, self.data.class_names());
        write_probabilities(&context.output(&file), &self.data.labels(), &names, &ids, &decisions)
            .map_err(Failure::task)?;
        Ok(Outputs { results: vec![file], ..Outputs::default() })
    }

    /// The test rows' ids, and what a method of the ensemble makes of their predictions.
    fn decide(
        &self,
        method: impl Fn(&P::Ensemble, &[Fitted<P>], &Predictions, &Tools) -> Result<Vec<Decision>>,
        context: &Context<'_>,
    ) -> Result<(Vec<String>, Vec<Decision>)> {
        let (subject, mut predictions) = (Subject::All(TEST.to_owned()), Predictions::default());
        for (member, fold) in &self.networks {
            let members = std::slice::from_ref(member);
            predictions.append(context.predictions(members, *fold, &subject)?);
        }
        let fits: Vec<_> = context.read(&artifacts::fitted())?;
        let (tools, ids) = (context.tools(self.data.labels().targets)?, context.set(TEST)?.ids);
        let decisions = if ids.is_empty() {
            vec![Decision { classes: Vec::new(), scores: None }; tools.targets.len()]
        } else {
            method(&self.ensemble, &fits, &predictions, &tools)?
        };
        tools.check(&decisions, ids.len())?;
        Ok((ids, decisions))
    }
}

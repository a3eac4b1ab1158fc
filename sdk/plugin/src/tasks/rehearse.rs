//! Tries a member out: its network is built, takes its starting weights, and sees one image.

use host_abi::Outputs;
use host_nn::Pass;
use host_random::Seed;
use host_tables::Target;
use serde::{Deserialize, Serialize};

use super::Context;
use super::artifacts::{INHERITED, PRETRAINED};
use crate::engine::Net;
use crate::recipe::Blueprint;
use crate::{Data, Failure, Plugin, Result};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Rehearse<P: Plugin> {
    /// Among the recipe's members.
    pub place: usize,
    pub blueprint: Blueprint<P::Model>,
    pub targets: Vec<Target>,
    /// Whether the pretrained classifier is taken too.
    pub takes_head: bool,
}

impl<P: Plugin> Rehearse<P> {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Outputs> {
        // A card's precisions are slow on most processors.
        let blueprint = &Blueprint { precision: None, ..self.blueprint };
        let blame = |key: &str, why| Failure::recipe(&format!("members.{}{key}", self.place), why);
        let net =
            Net::new(blueprint, P::Data::CHANNELS, &self.targets, context.compute(), Seed::new(0));
        let net = net.map_err(|why| blame("", why))?;
        let started = match (context.optional(PRETRAINED), context.optional(INHERITED)) {
            (Some(weights), _) => net.start_from(weights, self.takes_head),
            (_, Some(weights)) => net.inherit(weights),
            (None, None) => Ok(()),
        };
        started.map_err(|why| blame(".weights", why))?;
        let _no_gradients = tch::no_grad_guard();
        net.forward(&vec![0; net.image_length()], &Pass::evaluation());
        Ok(Outputs::default())
    }
}

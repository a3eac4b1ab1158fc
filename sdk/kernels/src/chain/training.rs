//! A chain's training pass, and its gradients.

use tch::Tensor;

use super::closing::Closing;
use super::gate::Opened;
use super::norm::moments;
use super::pending::{Pending, Rule, pool};
use super::upstream::{Upstream, tally};
use super::{Chain, Link};
use crate::backward::{Backward, Gradients};
use crate::bridge::{Maps, differentiable};
use crate::region::{Part, Region, Source};
use crate::tiles::{materialize, survey};
use crate::{Convolution, Curve};

/// All that a link keeps for the backward pass.
struct Kept {
    convolution: Option<(Convolution, Maps)>,
    pending: Pending,
    gate: Option<Opened>,
}

struct Trace {
    input: Maps,
    links: Vec<Kept>,
    /// Only if it has an activation.
    closing: Option<Closing>,
    has_residual: bool,
}

impl Chain<'_> {
    /// Runs N×C×H×W maps through it by the batch's statistics, and moves the running ones. Every
    /// norm must get more than one pixel.
    pub fn train(&self, maps: &Tensor) -> Tensor {
        let has_residual = self.residual.is_some();
        let mut trace =
            Trace { input: Maps::of(maps), links: Vec::new(), closing: None, has_residual };
        for link in &self.links {
            trace.links.push(link.train(&trace));
        }
        let closing = self.closing();
        let (output, _) = materialize(trace.last(), &|values, region, _| {
            if let Some(closing) = &closing {
                closing.apply(values, region);
            }
        });
        trace.closing = closing.filter(|closing| closing.curve != Curve::Identity);
        let sources: Vec<_> = [maps].into_iter().chain(self.sources()).collect();
        differentiable(output.into_tensor(), &sources, move |gradient| {
            trace.backward(Maps::of(gradient)).into_iter().map(Some).collect()
        })
    }
}

impl Link<'_> {
    fn train(&self, trace: &Trace) -> Kept {
        let convolution = self.convolution.map(|(kind, weight)| (kind, Maps::of(weight)));
        let (raw, parts) = match &convolution {
            Some((kind, weight)) => {
                let (raw, parts) = kind
                    .forward(trace.last(), weight, &|raw, region, part| moments(raw, region, part));
                (raw.finish(), parts)
            }
            None => (trace.input.share(), survey(&trace.input, moments)),
        };
        let mut rule = Rule { affine: self.norm.of_batch(&parts), curve: self.curve, gate: None };
        let gate = self.gate.as_ref().map(|gate| {
            let parts = survey(&raw, |raw, region, part| pool(raw, &rule, region, part));
            gate.open(parts, raw.channels())
        });
        rule.gate = gate.as_ref().map(Opened::factors);
        Kept { convolution, pending: Pending { raw, rule }, gate }
    }
}

impl Trace {
    /// What the next link reads.
    fn last(&self) -> &dyn Source {
        self.links.last().map_or(&self.input, |kept| &kept.pending as &dyn Source)
    }

    /// The gradients of the input and of [`Chain::sources`]. It frees each link as it goes.
    fn backward(&mut self, of_output: Maps) -> Vec<Tensor> {
        let (mut gradient, mut parts) = self.through_closing(of_output);
        let mut reversed =
            Vec::from_iter(self.has_residual.then(|| gradient.share().into_tensor()));
        while let Some(Kept { convolution, pending, gate }) = self.links.pop() {
            let images = Part::by_image(parts);
            let (through_means, of_gate) = gate.map(|gate| gate.backward(&images)).unzip();
            reversed.extend(of_gate.into_iter().flatten().rev());
            let (upstream, of_norm) = Upstream::new(gradient, pending, &images, through_means);
            reversed.extend(of_norm.iter().rev().map(|values| Tensor::from_slice(values)));

            let before = self.links.last().map(|kept| &kept.pending);
            let sink = &|gradient: &mut [f32], region: &Region, part: &mut Part| {
                if let Some(pending) = before {
                    tally(gradient, pending, region, part);
                }
            };
            (gradient, parts) = if let Some((kind, weight)) = &convolution {
                let pass = Backward { input: self.last(), weight, gradient: &upstream, sink };
                let Gradients { input, weight, parts } = kind.backward(pass);
                reversed.push(weight.into_tensor());
                (input, parts)
            } else {
                materialize(&upstream, sink)
            };
        }
        reversed.push(gradient.into_tensor());
        reversed.into_iter().rev().collect()
    }

    /// The gradient of the last link's value, which is also the residual's, and its tally.
    fn through_closing(&mut self, of_output: Maps) -> (Maps, Vec<Part>) {
        let last = &self.links.last().expect("a link").pending;
        if let Some(closing) = self.closing.take() {
            return materialize(last, &|values, region, part| {
                closing.bend(values, &of_output, region);
                tally(values, last, region, part);
            });
        }
        let parts =
            survey(&of_output, |gradient, region, part| tally(gradient, last, region, part));
        (of_output, parts)
    }
}

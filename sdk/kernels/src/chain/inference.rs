//! A chain's pass by its running statistics, which keeps nothing.

use tch::Tensor;

use super::pending::{Pending, Rule, pool, settle};
use super::{Chain, Link};
use crate::Curve;
use crate::bridge::{Draft, Maps};
use crate::region::{Part, Region, Sink, Source};
use crate::tiles::overwrite;

impl Chain<'_> {
    /// Runs N×C×H×W maps through it by the running statistics, with no gradient. Maps that are
    /// convolved already are worked on in place, unless another tensor shares them.
    pub fn infer(&self, maps: Tensor) -> Tensor {
        let _no_gradients = tch::no_grad_guard();
        let (last, links) = self.links.split_last().expect("a link");
        let input = links.iter().fold(Input::Given(maps), |input, link| {
            let (raw, rule) = link.pending(input);
            Input::Pending(Pending { raw: raw.finish(), rule })
        });
        let closing = self.closing();
        let finish = |rule: &Rule, values: &mut [f32], region: &Region, part: &mut Part| {
            settle(values, rule, region, part);
            if let Some(closing) = &closing {
                closing.apply(values, region);
            }
        };
        let output = if last.gate.is_none() {
            let rule = last.rule();
            last.convolve(input, &|values, region, part| finish(&rule, values, region, part)).0
        } else {
            let (mut raw, rule) = last.pending(input);
            revisit(&mut raw, &|values, region, part| finish(&rule, values, region, part));
            raw
        };
        output.finish().into_tensor()
    }
}

enum Input {
    Given(Tensor),
    Pending(Pending),
}

impl Link<'_> {
    fn rule(&self) -> Rule {
        Rule { affine: self.norm.fixed(), curve: self.curve, gate: None }
    }

    fn convolve(&self, input: Input, sink: Sink<'_>) -> (Draft, Vec<Part>) {
        let forward = |input: &dyn Source| {
            let (kind, weight) = self.convolution.expect("only a first link has no convolution");
            kind.forward(input, &Maps::of(weight), sink)
        };
        match input {
            Input::Given(maps) if self.convolution.is_none() => {
                let mut maps = Draft::of(maps);
                let parts = revisit(&mut maps, sink);
                (maps, parts)
            }
            Input::Given(maps) => forward(&Maps::of(&maps)),
            Input::Pending(pending) => forward(&pending),
        }
    }

    /// The two parts of a [`Pending`], while its values can still be written.
    fn pending(&self, input: Input) -> (Draft, Rule) {
        let rule = self.rule();
        let Some(gate) = &self.gate else {
            return (self.convolve(input, &|_, _, _| {}).0, rule);
        };
        // The gate needs the activations' means, and those that are costly are kept.
        let keeps = self.curve != Curve::Identity;
        let (raw, parts) = self.convolve(input, &|values, region, part| {
            if keeps {
                settle(values, &rule, region, part);
            } else {
                pool(values, &rule, region, part);
            }
        });
        let rule = if keeps { Rule::identity(rule.affine.len()) } else { rule };
        let gate = Some(gate.open(parts, raw.shape()[3]).factors());
        (raw, Rule { gate, ..rule })
    }
}

fn revisit(maps: &mut Draft, sink: Sink<'_>) -> Vec<Part> {
    let shape = maps.shape();
    overwrite(maps, |tile, values| tile.drain(shape, values, sink))
}

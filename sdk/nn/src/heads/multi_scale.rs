//! The `multi_scale` head.

use tch::Tensor;

use super::{Head, LAST_LAYER, Projection};
use crate::{Backbone, Init, Layer, Pass, STAGES, Scope, average_pool};

#[derive(Debug)]
pub(super) struct MultiScale {
    stages: Vec<usize>,
    outputs: Vec<Blend>,
}

#[derive(Debug)]
struct Blend {
    taps: Vec<Projection>,
    /// Classes × taps, before a softmax over the taps.
    weights: Tensor,
}

impl MultiScale {
    pub(super) fn new(
        backbone: &Backbone,
        outputs: &[(Scope, usize)],
        stages: &[usize],
        dropout: f64,
    ) -> Self {
        let blend = |(scope, size): &(Scope, usize)| {
            let scope = scope.child(LAST_LAYER);
            let tap = |&stage: &usize| {
                let scope = scope.child(format!("stage{stage}"));
                Projection::new(&scope, backbone.channels(stage), *size, dropout)
            };
            let bound = 1.0 / ((size * stages.len()) as f64).sqrt();
            Blend {
                taps: stages.iter().map(tap).collect(),
                weights: scope.weight("blend", &[*size, stages.len()], Init::Uniform { bound }),
            }
        };
        Self { stages: stages.to_vec(), outputs: outputs.iter().map(blend).collect() }
    }
}

impl Head for MultiScale {
    fn forward(&self, backbone: &Backbone, stages: &[Tensor], pass: &Pass) -> Vec<Tensor> {
        let pool = |&stage: &usize| match stage {
            STAGES => backbone.pooled(&stages[stage - 1]),
            _ => average_pool(&backbone.maps(&stages[stage - 1])),
        };
        let features: Vec<Tensor> = self.stages.iter().map(pool).collect();
        let blend = |Blend { taps, weights }: &Blend| {
            let pairs = taps.iter().zip(&features);
            let logits: Vec<Tensor> =
                pairs.map(|(tap, features)| tap.forward(features, pass)).collect();
            (Tensor::stack(&logits, 2) * weights.softmax(1, None)).sum_dim_intlist(2, false, None)
        };
        self.outputs.iter().map(blend).collect()
    }
}

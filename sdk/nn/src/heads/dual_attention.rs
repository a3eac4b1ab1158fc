//! The `dual_attention` head.

use tch::Tensor;

use super::{Head, LAST_LAYER, Projection};
use crate::layers::{as_maps, as_pixels};
use crate::runtime::in_full_precision;
use crate::{
    Activation, Backbone, BatchNorm, ConvNormAct, ConvShape, Init, Layer, Linear, Pass, STAGES,
    Scope, average_pool,
};

#[derive(Debug)]
pub(super) struct DualAttention {
    channel: Branch,
    position: Branch,
    hidden: Projection,
    norm: BatchNorm,
    outputs: Vec<Projection>,
}

impl DualAttention {
    pub(super) fn new(
        scope: &Scope,
        channels: usize,
        outputs: &[(Scope, usize)],
        dropout: f64,
    ) -> Self {
        let position = scope.child("position");
        let linear = |name, outputs| Linear::new(&position.child(name), channels / 4, outputs);
        let attention = Attention::Position {
            query: linear("query", channels / 32),
            key: linear("key", channels / 32),
            value: linear("value", channels / 4),
        };
        let last = |(scope, size): &(Scope, usize)| {
            Projection::new(&scope.child(LAST_LAYER), channels, *size, dropout)
        };
        Self {
            channel: Branch::new(&scope.child("channel"), channels, Attention::Channel),
            position: Branch::new(&position, channels, attention),
            hidden: Projection::new(&scope.child("hidden"), 2 * channels, channels, dropout),
            norm: BatchNorm::new(&scope.child("norm"), channels),
            outputs: outputs.iter().map(last).collect(),
        }
    }
}

impl Head for DualAttention {
    fn forward(&self, backbone: &Backbone, stages: &[Tensor], pass: &Pass) -> Vec<Tensor> {
        let last = &stages[STAGES - 1];
        let maps = backbone.maps(last);
        let attended = self.channel.forward(&maps, pass) + self.position.forward(&maps, pass);
        let positions: i64 = maps.size()[2..].iter().product();
        let features =
            Tensor::cat(&[backbone.pooled(last), average_pool(&attended) * positions], 1);
        let hidden = self.norm.forward(&self.hidden.forward(&features, pass), pass).relu();
        self.outputs.iter().map(|layer| layer.forward(&hidden, pass)).collect()
    }
}

#[derive(Debug)]
struct Branch {
    reduce: ConvNormAct,
    attention: Attention,
    gamma: Tensor,
    restore: ConvNormAct,
}

impl Branch {
    fn new(scope: &Scope, channels: usize, attention: Attention) -> Self {
        let conv = |name, inputs, outputs| {
            ConvNormAct::new(
                &scope.child(name),
                ConvShape::new(inputs, outputs, 3),
                Some(Activation::Relu),
            )
        };
        Self {
            reduce: conv("reduce", channels, channels / 4),
            attention,
            gamma: scope.weight("gamma", &[1], Init::Constant(0.0)),
            restore: conv("restore", channels / 4, channels),
        }
    }
}

impl Layer for Branch {
    fn forward(&self, maps: &Tensor, pass: &Pass) -> Tensor {
        let pixels = as_pixels(&self.reduce.forward(maps, pass));
        // The scores are unscaled sums, too large for 16 bits to rank.
        let attended = in_full_precision(&pixels.flatten(1, 2), |rows| {
            rows + self.attention.forward(rows) * &self.gamma
        });
        self.restore.forward(&as_maps(&attended.reshape_as(&pixels)), pass)
    }
}

#[derive(Debug)]
enum Attention {
    Channel,
    Position { query: Linear, key: Linear, value: Linear },
}

impl Attention {
    /// Takes and gives N × positions × channels.
    fn forward(&self, rows: &Tensor) -> Tensor {
        match self {
            Self::Channel => {
                // The published form is softmax(row maximum − scores); a softmax ignores the shift.
                let weights = (-rows.transpose(1, 2).matmul(rows)).softmax(2, None);
                rows.matmul(&weights.transpose(1, 2))
            }
            Self::Position { query, key, value } => {
                let scores = query.forward(rows).matmul(&key.forward(rows).transpose(1, 2));
                scores.softmax(2, None).matmul(&value.forward(rows))
            }
        }
    }
}

//! Vision transformers. DeiT without distillation is the same architecture.

use tch::Tensor;

use super::mlp::{Mlp, small_weights};
use super::{BackboneConfig, Input, Network, Readout, STAGES};
use crate::layers::as_pixels;
use crate::{Activation, Conv, ConvShape, Init, Layer, LayerNorm, Linear, Pass, Scope};

const BLOCKS_PER_STAGE: usize = 3;
const HEAD_WIDTH: i64 = 64;

#[derive(Debug, Clone, Copy)]
pub(super) struct Design {
    width: usize,
    pub(super) patch: usize,
}

/// The size in a name is that of timm's checkpoints. A model here is built for its own input.
#[rustfmt::skip]
pub(super) const DESIGNS: [(&str, Design); 14] = [
    ("vit_tiny_patch16_224", Design { width: 192, patch: 16 }),
    ("vit_tiny_patch16_384", Design { width: 192, patch: 16 }),
    ("vit_small_patch16_224", Design { width: 384, patch: 16 }),
    ("vit_small_patch16_384", Design { width: 384, patch: 16 }),
    ("vit_small_patch32_224", Design { width: 384, patch: 32 }),
    ("vit_small_patch32_384", Design { width: 384, patch: 32 }),
    ("vit_base_patch16_224", Design { width: 768, patch: 16 }),
    ("vit_base_patch16_384", Design { width: 768, patch: 16 }),
    ("vit_base_patch32_224", Design { width: 768, patch: 32 }),
    ("vit_base_patch32_384", Design { width: 768, patch: 32 }),
    ("deit_tiny_patch16_224", Design { width: 192, patch: 16 }),
    ("deit_small_patch16_224", Design { width: 384, patch: 16 }),
    ("deit_base_patch16_224", Design { width: 768, patch: 16 }),
    ("deit_base_patch16_384", Design { width: 768, patch: 16 }),
];

impl Design {
    pub(super) fn build(self, scope: &Scope, config: &BackboneConfig, input: Input) -> Network {
        let Self { width, patch } = self;
        let activation = config.activation.unwrap_or(Activation::Gelu);
        let (rows, columns) = (input.height / patch, input.width / patch);
        let grid = [rows as i64, columns as i64];
        let shape = ConvShape::patches(input.channels, width, patch);
        let stem = Embedding {
            patches: Conv::with_bias(&scope.child("patch_embed.proj"), shape, small_weights()),
            class_token: scope.weight("cls_token", &[1, 1, width], Init::Normal { std: 1e-6 }),
            positions: scope.weight("pos_embed", &[1, 1 + rows * columns, width], small_weights()),
            grid,
        };

        let mut stages: [Vec<Box<dyn Layer>>; STAGES] = Default::default();
        for index in 0..STAGES * BLOCKS_PER_STAGE {
            let block = Block::new(&scope.child("blocks").child(index), width, activation);
            stages[index / BLOCKS_PER_STAGE].push(Box::new(block));
        }
        stages[STAGES - 1].push(Box::new(FinalNorm(LayerNorm::new(&scope.child("norm"), width))));
        Network {
            stem: Box::new(stem),
            stages,
            channels: [width; STAGES],
            readout: Readout::ClassToken { grid },
            stem_kernel: "patch_embed.proj.weight",
            classifier: "head.",
        }
    }
}

#[derive(Debug)]
struct Embedding {
    patches: Conv,
    class_token: Tensor,
    positions: Tensor,
    grid: [i64; 2],
}

impl Layer for Embedding {
    fn forward(&self, images: &Tensor, _: &Pass) -> Tensor {
        let patches = as_pixels(&self.patches.forward(images));
        let size = patches.size();
        assert_eq!(size[1..3], self.grid, "a transformer takes only the size it was built for");
        let class_tokens = self.class_token.expand([size[0], -1, -1], false);
        let patches = patches.flatten(1, 2).to_kind(class_tokens.kind());
        Tensor::cat(&[class_tokens, patches], 1) + &self.positions
    }
}

#[derive(Debug)]
struct Block {
    attention_norm: LayerNorm,
    queries_keys_values: Linear,
    projection: Linear,
    mlp_norm: LayerNorm,
    mlp: Mlp,
}

impl Block {
    fn new(scope: &Scope, width: usize, activation: Activation) -> Self {
        let linear =
            |name, outputs| Linear::with_init(&scope.child(name), width, outputs, small_weights());
        Self {
            attention_norm: LayerNorm::new(&scope.child("norm1"), width),
            queries_keys_values: linear("attn.qkv", 3 * width),
            projection: linear("attn.proj", width),
            mlp_norm: LayerNorm::new(&scope.child("norm2"), width),
            mlp: Mlp::new(&scope.child("mlp"), width, activation, false),
        }
    }

    fn attend(&self, tokens: &Tensor) -> Tensor {
        let joined = self.queries_keys_values.forward(tokens).unflatten(2, [3, -1, HEAD_WIDTH]);
        let parts = joined.permute([2, 0, 3, 1, 4]).unbind(0);
        let (queries, keys, values) = (&parts[0], &parts[1], &parts[2]);
        let heads = Tensor::scaled_dot_product_attention(
            queries,
            keys,
            values,
            None::<Tensor>,
            0.0,
            false,
            None,
            false,
        );
        self.projection.forward(&heads.transpose(1, 2).flatten(2, 3))
    }
}

impl Layer for Block {
    fn forward(&self, tokens: &Tensor, _: &Pass) -> Tensor {
        let tokens = tokens + self.attend(&self.attention_norm.forward(tokens));
        &tokens + self.mlp.forward(&self.mlp_norm.forward(&tokens))
    }
}

#[derive(Debug)]
struct FinalNorm(LayerNorm);

impl Layer for FinalNorm {
    fn forward(&self, tokens: &Tensor, _: &Pass) -> Tensor {
        self.0.forward(tokens)
    }
}

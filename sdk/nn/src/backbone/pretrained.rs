//! Fits a checkpoint to a backbone.

use std::collections::BTreeSet;
use std::path::Path;

use tch::{Kind, Tensor};

use super::{Backbone, OneChannel, Readout};
use crate::layers::{as_maps, as_pixels};
use crate::parameters::assign;
use crate::{Error, Linear, Result, tensor_file};

const COLOURS: i64 = 3;

impl Backbone {
    /// Loads timm's safetensors, or a file trained here, and ignores its classifier or heads.
    ///
    /// A colour stem is converted to the input's channels, and position embeddings are resized to
    /// its grid. Any other difference is an error, after which nothing has changed.
    pub fn load(&self, path: &Path) -> Result<()> {
        self.load_with_classifier(path, None)
    }

    pub(crate) fn load_with_classifier(
        &self,
        path: &Path,
        classifier: Option<&Linear>,
    ) -> Result<()> {
        let share = |(name, tensor): &(String, Tensor)| (name.clone(), tensor.shallow_clone());
        let mut targets: Vec<_> = self.tensors.iter().map(share).collect();
        if let Some(Linear { weight, bias }) = classifier {
            let prefix = self.network.classifier;
            targets.push((format!("{prefix}weight"), weight.shallow_clone()));
            targets.push((format!("{prefix}bias"), bias.shallow_clone()));
        }
        let mut sources = tensor_file::read(path)?;
        for (name, source) in &mut sources {
            if let Some(converted) = self.convert(name, source) {
                *source = converted;
            }
        }
        self.refuse_extra_layers(&sources)
            .and_then(|()| assign(&targets, &sources))
            .map_err(|error| Error::file(path, error))
    }

    /// ResNet-34's checkpoint has every tensor of ResNet-18, and must not pass for it.
    fn refuse_extra_layers(&self, sources: &[(String, Tensor)]) -> Result<()> {
        let own: BTreeSet<&str> = self.tensors.iter().map(|(name, _)| name.as_str()).collect();
        let modules: BTreeSet<_> = own.iter().map(|name| name.split('.').next()).collect();
        let is_extra = |name: &&String| {
            modules.contains(&name.split('.').next())
                && !own.contains(name.as_str())
                && !name.starts_with(self.network.classifier)
                && !name.ends_with(".num_batches_tracked")
        };
        match sources.iter().map(|(name, _)| name).find(is_extra) {
            Some(name) => Err(Error::Unexpected(name.clone())),
            None => Ok(()),
        }
    }

    /// The tensor in this backbone's shape, if it has another and there is a rule for it.
    fn convert(&self, name: &str, source: &Tensor) -> Option<Tensor> {
        let (_, target) = self.tensors.iter().find(|(own, _)| own == name)?;
        let wanted = target.size();
        if source.size() == wanted || source.numel() == 0 {
            return None;
        }
        let source = source.to_kind(Kind::Float);
        match (&self.network.readout, &source.size()[..]) {
            (_, &[_, COLOURS, _, _]) if name == self.network.stem_kernel => {
                Some(convert_stem(&source, wanted[1], self.one_channel))
            }
            (&Readout::ClassToken { grid }, &[1, tokens, _]) if name == "pos_embed" => {
                let side = (tokens - 1).isqrt();
                (side > 0 && side * side == tokens - 1)
                    .then(|| resize_positions(&source, side, grid))
            }
            _ => None,
        }
    }
}

fn convert_stem(kernel: &Tensor, channels: i64, one_channel: OneChannel) -> Tensor {
    match (channels, one_channel) {
        (1, OneChannel::Sum) => kernel.sum_dim_intlist(1, true, None),
        (1, OneChannel::Mean) => kernel.mean_dim(1, true, None),
        _ => {
            let repeated = kernel.repeat([1, channels / COLOURS + 1, 1, 1]);
            repeated.narrow(1, 0, channels) * (COLOURS as f64 / channels as f64)
        }
    }
}

/// Resamples a square grid of embeddings, bicubic with antialiasing, and keeps the class token's.
fn resize_positions(embeddings: &Tensor, side: i64, grid: [i64; 2]) -> Tensor {
    let cells = as_maps(&embeddings.slice(1, 1, None, 1).unflatten(1, [side, side]));
    let resized = cells.internal_upsample_bicubic2d_aa(grid, false, None, None);
    Tensor::cat(&[embeddings.narrow(1, 0, 1), as_pixels(&resized).flatten(1, 2)], 1)
}

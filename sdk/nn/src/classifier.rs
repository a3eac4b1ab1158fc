//! A backbone with heads.

use std::path::Path;

use tch::Tensor;

use crate::heads::{Custom, Head, LAST_LAYER};
use crate::mixup::Mixer;
use crate::{
    Backbone, BackboneConfig, DropBlock, Error, Input, Layer, Mixed, ModelConfig, Pass, Result,
    STAGES, Scope,
};

/// The prefix of all that timm's model lacks. ViT and ConvNeXt already use `head`.
const HEADS: &str = "heads";
const MIXUP: &str = "mixup";
const CUSTOM: &str = "custom";
const WIDEST_OUTPUT: usize = 1_000_000;

/// The two parts of a model that a stage of training can freeze.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The backbone, and the calibration of the mixup between its stages.
    Body,
    /// Everything else under `heads.`, where a plugin's own last layers belong too.
    Head,
}

impl Part {
    /// The part that a parameter's name belongs to.
    pub fn of(name: &str) -> Self {
        let mut segments = name.split('.');
        let is_head = segments.any(|segment| segment == HEADS) && segments.next() != Some(MIXUP);
        if is_head { Self::Head } else { Self::Body }
    }
}

/// The result of a forward pass.
#[derive(Debug)]
pub struct Output {
    /// An N×size float32 tensor for each output, in the order they were declared.
    pub heads: Vec<Tensor>,
    /// How the labels must be mixed, if manifold mixup ran.
    pub mixed: Option<Mixed>,
}

/// A backbone, its regularizers, and a head with one or more named outputs.
#[derive(Debug)]
pub struct Classifier {
    backbone: Backbone,
    head: Box<dyn Head>,
    drop_block: Option<DropBlock>,
    mixer: Option<Mixer>,
    output_names: Vec<String>,
    last_layer_prefixes: Vec<String>,
}

impl Classifier {
    /// Builds the model with random weights. `outputs` are the name and size of each result.
    pub fn new(
        scope: &Scope,
        config: &ModelConfig,
        input: Input,
        outputs: &[(&str, usize)],
    ) -> Result<Self> {
        config.check().and_then(|()| check_outputs(outputs)).map_err(Error::Config)?;
        let backbone = Backbone::new(scope, &config.backbone, input)?;
        let scope = scope.child(HEADS);
        let output_names = outputs.iter().map(|&(name, _)| name.to_owned()).collect();
        let place = |&(name, size): &(&str, usize)| (scope.child("outputs").child(name), size);
        let outputs: Vec<(Scope, usize)> = outputs.iter().map(place).collect();
        let last_layer = |(scope, _): &(Scope, usize)| scope.child(LAST_LAYER).path("");
        let mixer = |config| Mixer::new(&scope.child(MIXUP), config);
        Ok(Self {
            head: config.head.build(&scope, &backbone, &outputs),
            backbone,
            drop_block: config.drop_block.clone(),
            mixer: config.manifold_mixup.as_ref().map(mixer),
            output_names,
            last_layer_prefixes: outputs.iter().map(last_layer).collect(),
        })
    }

    /// A backbone with a head of your own, which `make` builds from its scope and the backbone's
    /// channels. The head takes the last N×C×H×W maps, in float32, and gives the one output.
    ///
    /// ```
    /// use host_nn::{BackboneConfig, Classifier, Input, Layer, Linear, Parameters, Pass};
    /// use tch::{Device, Kind, Tensor};
    ///
    /// #[derive(Debug)]
    /// struct MaxPooled(Linear);
    ///
    /// impl Layer for MaxPooled {
    ///     fn forward(&self, maps: &Tensor, _: &Pass) -> Tensor {
    ///         self.0.forward(&maps.amax([2, 3], false))
    ///     }
    /// }
    ///
    /// let scope = Parameters::new(Device::Cpu, host_random::Seed::new(0)).root();
    /// let backbone = BackboneConfig::new("demo_resnet");
    /// let input = Input { channels: 3, height: 32, width: 32 };
    /// let model = Classifier::with_head(&scope, &backbone, input, |scope, channels| {
    ///     MaxPooled(Linear::new(scope, channels, 5))
    /// })?;
    ///
    /// let images = Tensor::zeros([2, 3, 32, 32], (Kind::Float, Device::Cpu));
    /// assert_eq!(model.forward(&images, &Pass::evaluation()).heads[0].size(), [2, 5]);
    /// # Ok::<(), host_nn::Error>(())
    /// ```
    pub fn with_head<L: Layer + 'static>(
        scope: &Scope,
        backbone: &BackboneConfig,
        input: Input,
        make: impl FnOnce(&Scope, usize) -> L,
    ) -> Result<Self> {
        let backbone = Backbone::new(scope, backbone, input)?;
        let scope = scope.child(HEADS).child(CUSTOM);
        Ok(Self {
            head: Box::new(Custom(make(&scope, backbone.channels(STAGES)))),
            backbone,
            drop_block: None,
            mixer: None,
            output_names: vec![CUSTOM.to_owned()],
            last_layer_prefixes: vec![scope.path("")],
        })
    }

    /// Runs the model on N×C×H×W float images, best laid out channels-last.
    pub fn forward(&self, images: &Tensor, pass: &Pass) -> Output {
        let body_pass = &self.body_pass(pass);
        let samples = images.size()[0] as usize;
        let mix = self.mixer.as_ref().and_then(|mixer| mixer.draw(samples, body_pass));
        let mix_at = |site, features| match &mix {
            Some(mix) if mix.site == site => mix.apply(&features),
            _ => features,
        };
        let drop_at = |place, maps| match &self.drop_block {
            Some(drop_block) => drop_block.apply(maps, place, body_pass),
            None => maps,
        };

        let mut features =
            drop_at(0, self.backbone.stem(&mix_at(0, images.shallow_clone()), body_pass));
        let mut stages = Vec::with_capacity(STAGES);
        for stage in 1..=STAGES {
            features =
                drop_at(stage, mix_at(stage, self.backbone.stage(stage, &features, body_pass)));
            stages.push(features.shallow_clone());
        }
        Output {
            heads: self.head.forward(&self.backbone, &stages, pass),
            mixed: mix.map(|mix| mix.labels),
        }
    }

    /// The site at which a pass over so many samples will mix them, and its [`Output::mixed`].
    #[doc(hidden)]
    pub fn mixing(&self, samples: usize, pass: &Pass) -> Option<(usize, Mixed)> {
        self.mixer.as_ref()?.plan(samples, &self.body_pass(pass))
    }

    fn body_pass(&self, pass: &Pass) -> Pass {
        if self.backbone.is_frozen() { Pass::evaluation() } else { *pass }
    }

    /// The backbone's N×C pooled features, as in evaluation and without gradients.
    pub fn embed(&self, images: &Tensor) -> Tensor {
        let _no_gradients = tch::no_grad_guard();
        self.backbone.pooled(&self.backbone.forward(images, &Pass::evaluation()))
    }

    /// Where each sSE pooling looks: the names of the outputs that it serves, and its N×1×H×W
    /// gates on the last maps. Other poolings have none.
    pub fn attention(&self, images: &Tensor) -> Vec<(&[String], Tensor)> {
        let _no_gradients = tch::no_grad_guard();
        let maps = self.backbone.maps(&self.backbone.forward(images, &Pass::evaluation()));
        let gates = self.head.attention(&maps);
        let served = self.output_names.len() / gates.len().max(1);
        self.output_names.chunks(served).zip(gates).collect()
    }

    /// The feature extractor.
    pub fn backbone(&self) -> &Backbone {
        &self.backbone
    }

    /// Loads the backbone's weights, as [`Backbone::load`] describes, and leaves the heads alone.
    pub fn load_backbone(&self, path: &Path) -> Result<()> {
        self.backbone.load(path)
    }

    /// Loads the backbone and also the checkpoint's own classifier, which makes this timm's model.
    pub fn load_original_head(&self, path: &Path) -> Result<()> {
        let needs = "a checkpoint's own classifier needs one output, and a `linear` head with \
                     average pooling and no hidden layer";
        let classifier = self.head.as_original().ok_or_else(|| Error::Config(needs.to_owned()))?;
        self.backbone.load_with_classifier(path, Some(classifier))
    }

    /// Whether a parameter belongs to the layer that produces an output.
    pub fn is_last_layer(&self, name: &str) -> bool {
        self.last_layer_prefixes.iter().any(|prefix| name.starts_with(prefix))
    }
}

fn check_outputs(outputs: &[(&str, usize)]) -> Result<(), String> {
    if outputs.is_empty() {
        return Err("a model needs at least one output".to_owned());
    }
    for (index, &(name, size)) in outputs.iter().enumerate() {
        let repeated = outputs[..index].iter().any(|&(other, _)| other == name);
        if name.is_empty() || name.contains('.') || repeated {
            return Err(format!("the output `{name}` needs a name of its own, without dots"));
        }
        if !(1..=WIDEST_OUTPUT).contains(&size) {
            return Err(format!(
                "the output `{name}` must have 1 to {WIDEST_OUTPUT} values, not {size}"
            ));
        }
    }
    Ok(())
}

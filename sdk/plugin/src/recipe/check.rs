//! All that can be wrong with a recipe whose types are right.

use std::fmt::Display;
use std::ops::RangeInclusive;

use host_tables::{Folds, Target};
use host_vision::{Pipeline, Step, View};

use super::{Clean, Duplicates, EARLIER_RUN, Keep, Member, Recipe, Stage};
use crate::{Data, Ensemble, Failure, FitsOn, Labelling, Model, Plugin, Result, Train};

const NO_HELD_OUT: &str = "needs held-out rows, and `folds` holds none out";
const ONE_TARGET: &str = "needs a competition with one target";

/// A place in the recipe, to blame.
struct At(String);

impl At {
    fn key(&self, key: impl Display) -> Self {
        Self(format!("{}{key}.", self.0))
    }

    fn check<T>(&self, key: &str, verdict: Result<T, String>) -> Result<T> {
        verdict.map_err(|why| Failure::recipe(&self.key(key).0, why))
    }

    fn require(&self, key: &str, holds: bool, why: impl Display) -> Result<()> {
        self.check(key, if holds { Ok(()) } else { Err(why.to_string()) })
    }

    fn within<T>(
        &self,
        key: &str,
        value: impl Into<Option<T>>,
        range: RangeInclusive<T>,
    ) -> Result<()>
    where
        T: PartialOrd + Display,
    {
        let Some(value) = value.into() else {
            return Ok(());
        };
        let why = format_args!("must be from {} to {}, not {value}", range.start(), range.end());
        self.require(key, range.contains(&value), why)
    }
}

pub fn recipe<P: Plugin>(recipe: &Recipe<P>) -> Result<()> {
    const { assert!(matches!(P::Data::CHANNELS, 1 | 3), "`Data::CHANNELS` must be 1 or 3") };
    let (at, labels, names) = (At(String::new()), recipe.data.labels(), recipe.names());
    at.check("data", labels.check())?;
    let class_names = recipe.data.class_names();
    at.check("data", class_names.check(&labels.targets))?;
    let is_plain = class_names.is_empty() || recipe.data.long_form().is_none();
    at.require("data", is_plain, "a submission in long form holds numbers, not class names")?;
    at.check("folds", recipe.folds.check())?;
    at.require("members", !names.is_empty(), "a recipe needs at least one")?;
    for (place, member) in recipe.members.iter().enumerate() {
        let (at, name) = (at.key("members").key(place), &member.name);
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
        let plain = (1..=100).contains(&name.len()) && name.chars().all(is_plain);
        at.require("name", plain, "must be 1 to 100 letters, digits, - or _")?;
        at.require("name", !names[..place].contains(&name.as_str()), "another member has it")?;
        network(&at, member)?;
        images(&at, member, &recipe.ensemble)?;
        training(&at, member, &recipe.folds)?;
        classes(&at, member, &labels.targets, &recipe.ensemble)?;
        inputs(&at, member, &labels.targets)?;
        if member.is_taught(|_| true) {
            let key = if member.clean.is_some() { "clean" } else { "pseudo_labels" };
            at.require(key, labels.targets.len() == 1, ONE_TARGET)?;
            at.require(key, !recipe.teachers.is_empty(), "needs `teachers` at the recipe's top")?;
            at.require(
                key,
                !recipe.teachers.contains(name),
                "is not for a teacher; set it to false",
            )?;
        }
    }
    for (place, name) in recipe.teachers.iter().enumerate() {
        let teacher = recipe.members.iter().find(|member| member.name == *name);
        let fits = teacher
            .is_some_and(|it| it.is_trained() && it.targets(&labels.targets) == labels.targets);
        let why =
            format_args!("`{name}` is no member that is trained on the competition's classes");
        at.key("teachers").require(&place.to_string(), fits, why)?;
    }
    recipe.duplicates.iter().try_for_each(|it| duplicates(&at.key("duplicates"), it))?;
    at.check("ensemble", recipe.ensemble.check(&names))?;
    at.check("ensemble", recipe.ensemble.check_targets(&labels.targets))?;
    at.check("ensemble", recipe.ensemble.scoring().check())?;
    let starved = recipe.ensemble.fits_on() == FitsOn::HeldOut && recipe.folds == Folds::None {};
    at.require("ensemble", !starved, format_args!("{} {NO_HELD_OUT}", recipe.ensemble.name()))
}

fn network<P: Plugin>(at: &At, member: &Member<P>) -> Result<()> {
    at.check("model", member.model.check())?;
    at.check("size", member.size.check())?;
    at.within("batch", member.batch, 1..=65_536)?;
    let fits = |values: &[f64]| [1, P::Data::CHANNELS].contains(&values.len());
    let (mean, std) = (&member.normalize.mean, &member.normalize.std);
    let why = "`mean` and `std` need one value, or one for each channel";
    at.require("normalize", fits(mean) && fits(std), why)?;
    std.iter().try_for_each(|&std| at.within("normalize.std", std, 1e-6..=1e6))
}

fn images<P: Plugin>(at: &At, member: &Member<P>, ensemble: &P::Ensemble) -> Result<()> {
    let size = member.size;
    let pipeline = |key, steps: &[Step]| at.check(key, Pipeline::new(steps, size));
    let (prepare, evaluate) =
        (pipeline("prepare", &member.prepare)?, pipeline("evaluate", &member.evaluate)?);
    at.require("prepare", !prepare.is_random(), "is cached, so random steps belong in `augment`")?;
    at.require("evaluate", !evaluate.is_random(), "must have no random step")?;
    let ends_at_size =
        |steps: &Pipeline| steps.output_size_from(prepare.output_size()) == Some(size);
    let why = format!("must always end at the model's size, {size}; add {{ name = \"resize\" }}");
    at.require("augment", ends_at_size(&pipeline("augment", &member.augment)?), &why)?;
    at.require("evaluate", ends_at_size(&evaluate), &why)?;
    for pass in ensemble.training_passes(&member.name) {
        let (at, steps) = (At(String::new()), [&member.evaluate[..], &pass].concat());
        at.require(
            "ensemble",
            ends_at_size(&at.check("ensemble", Pipeline::new(&steps, size))?),
            &why,
        )?;
    }

    let views = |key, views: &[View]| {
        at.require(key, !views.is_empty(), "needs at least one; `[{}]` is the image as it is")?;
        views.iter().try_for_each(|view| at.check(key, view.check(size)))
    };
    views("views", &member.views)?;
    views("held_out_views", member.held_out_views())?;
    member.pair.iter().try_for_each(|pair| at.check("pair", pair.check()))?;
    member.mix.iter().try_for_each(|mix| {
        at.require("mix", !member.model.mixes(), "the model mixes samples already; keep one")?;
        at.check("mix", mix.check())
    })
}

fn training<P: Plugin>(at: &At, member: &Member<P>, folds: &Folds) -> Result<()> {
    at.check("loss", member.loss.check())?;
    at.check("optimizer", member.optimizer.check())?;
    at.within("accumulate", member.accumulate, 1..=65_536)?;
    at.within("checkpoints", member.checkpoints, 0..=1_000)?;
    at.within("clip", member.clip, 1e-9..=1e9)?;
    let holds_out = *folds != Folds::None {};
    stages(at, &member.stages, holds_out)?;
    if let Some(pretrain) = &member.pretrain {
        let at = at.key("pretrain");
        pretrain.loss.iter().try_for_each(|loss| at.check("loss", loss.check()))?;
        pretrain.optimizer.iter().try_for_each(|it| at.check("optimizer", it.check()))?;
        at.require("stages", !pretrain.stages.is_empty(), "needs at least one")?;
        stages(&at, &pretrain.stages, false)?;
    }
    if let Some(clean) = member.clean {
        match clean {
            Clean::Flip { share } | Clean::Drop { share } => {
                at.within("clean.share", share, 0.0..=1.0)?;
            }
            Clean::FlipAtRandom { p } => at.within("clean.p", p, 0.0..=1.0)?,
        }
        let covers_all_rows = holds_out && !matches!(folds, Folds::Holdout { .. });
        at.require(
            "clean",
            covers_all_rows,
            "needs several folds, to have a prediction for each row",
        )?;
    }
    Ok(())
}

fn stages<T: Train>(at: &At, stages: &[Stage<T>], holds_out: bool) -> Result<()> {
    for (place, stage) in stages.iter().enumerate() {
        let at = at.key("stages").key(place);
        at.within("epochs", stage.epochs, 1..=100_000)?;
        at.within("steps", stage.steps, 1..=100_000_000)?;
        at.within("snapshot_every", stage.snapshot_every, 1..=100_000)?;
        at.within("average", stage.average, 0.0..=0.999_999)?;
        at.within("monitor_rows", stage.monitor_rows, 1..=100_000_000)?;
        at.check("schedule", stage.schedule.check())?;
        stage.optimizer.iter().try_for_each(|it| at.check("optimizer", it.check()))?;
        let why = "`best` needs held-out rows, and this training has none; use `last`";
        at.require("keep", holds_out || stage.keep == Keep::Last, why)?;
    }
    Ok(())
}

fn classes<P: Plugin>(
    at: &At,
    member: &Member<P>,
    targets: &[Target],
    ensemble: &P::Ensemble,
) -> Result<()> {
    let is_read = ensemble.accepts_other_classes(&member.name);
    let unread = "the ensemble needs the competition's classes from this member";
    if let Some(classes) = &member.classes {
        let count = targets[0].classes;
        at.require("classes", targets.len() == 1, ONE_TARGET)?;
        let fits = classes.len() == count && classes.iter().all(|&it| (it as usize) < count);
        at.require(
            "classes",
            fits,
            format_args!("must list a class below {count} for each of the {count} classes"),
        )?;
        at.check("classes", member.targets(targets)[0].check())?;
        at.require("classes", is_read, unread)?;
    }
    if member.original_head.is_some() {
        at.check("original_head", member.targets(targets)[0].check())?;
        at.require("original_head", !member.is_trained(), "is never trained; set `stages = []`")?;
        at.require("original_head", is_read, unread)
    } else {
        at.require("stages", member.is_trained(), "needs at least one, or the heads stay random")
    }
}

fn inputs<P: Plugin>(at: &At, member: &Member<P>, targets: &[Target]) -> Result<()> {
    let labelling = |at: &At, key, name: &str| {
        let known = P::Data::INPUTS.iter().find(|input| input.name == name);
        let names: Vec<_> =
            P::Data::INPUTS.iter().map(|input| format!("`{}`", input.name)).collect();
        at.require(
            key,
            !names.is_empty(),
            "the plugin has no inputs; list them in its `Data::INPUTS`",
        )?;
        let why = || format!("unknown variant `{name}`, expected one of {}", names.join(", "));
        at.check(key, known.map(|input| input.labelling).ok_or_else(why))
    };
    for (place, extra) in member.extra.iter().enumerate() {
        let at = at.key("extra").key(place);
        let labelling = labelling(&at, "name", &extra.name)?;
        at.require("name", labelling != Labelling::None, "has no labels; use `pseudo_labels`")?;
        let repeated = member.extra[..place].iter().any(|other| other.name == extra.name);
        at.require("name", !repeated, "is listed twice")?;
        let why = "an input with classes of its own needs a map such as { 0 = 4 }";
        at.require("classes", extra.classes.is_some() || labelling != Labelling::Other, why)?;
        for &class in extra.classes.iter().flat_map(|map| map.values()) {
            at.require("classes", targets.len() == 1, ONE_TARGET)?;
            at.within("classes", class as usize, 0..=targets[0].classes - 1)?;
        }
    }
    let not_scored = "has held-out rows, so it can only be `extra`";
    if let Some(pseudo) = &member.pseudo_labels {
        let at = at.key("pseudo_labels");
        at.require(
            "input",
            labelling(&at, "input", &pseudo.input)? != Labelling::Scored,
            not_scored,
        )?;
        at.within("share", pseudo.share, 0.0..=1.0)?;
    }
    if let Some(pretrain) = &member.pretrain {
        let at = at.key("pretrain");
        let labelling = labelling(&at, "input", &pretrain.input)?;
        at.require("input", labelling != Labelling::None, "has no labels")?;
        at.require("input", labelling != Labelling::Scored, not_scored)?;
    }
    Ok(())
}

fn duplicates(at: &At, duplicates: &Duplicates) -> Result<()> {
    at.within("hash_distance", duplicates.hash_distance, 0..=64)?;
    duplicates.embedding.iter().try_for_each(|embedding| {
        let at = at.key("embedding");
        let is_pretrained = !embedding.weights.starts_with(EARLIER_RUN);
        at.require(
            "weights",
            is_pretrained,
            "cannot be an earlier run's; give a hub name or a file",
        )?;
        at.check("backbone", embedding.backbone.check())?;
        at.check("size", embedding.size.check())?;
        at.within("radius", embedding.radius, 0.0..=1.0)
    })
}

//! Has a plugin make a run's pictures, since the host decodes no image and runs no network.
//!
//! As in an audit, the stored plugin runs only if it is trusted, and an installed one stands in.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use host_abi::names::{HELD_OUT, Network, TEST};
use host_abi::{DATA, Illustration, Request, Scene, Strip, Task};
use serde_json::Value;

use super::{Options, Shown, Subject};
use crate::device::Machine;
use crate::error::plugin_is_too_old;
use crate::recipe::Recipe;
use crate::record::Finished;
use crate::run::{Session, Workplace, demo};
use crate::scratch::Scratch;
use crate::setup::library::Library;
use crate::setup::{plugins, trust};

const IN_A_BATCH: usize = 12;
const UNDER_A_GATE: usize = 6;
const MOST_GATED_MEMBERS: usize = 6;

#[derive(Default)]
pub struct Pictures {
    /// Absent if there is nothing to show, as are the others.
    pub mistakes: Option<Drawn>,
    pub batch: Option<Drawn>,
    /// One for each member with sSE heads.
    pub attention: Vec<Drawn>,
}

pub struct Drawn {
    /// Such as `b4/fold-0`.
    pub network: String,
    pub strips: Shown<Vec<Strip>>,
    /// Why the installed plugin drew them, if it did.
    pub stand_in: Option<&'static str>,
}

impl Pictures {
    pub fn notes(&self) -> impl Iterator<Item = &String> {
        self.all().filter_map(|drawn| drawn.strips.as_ref().err())
    }

    pub fn count(&self) -> usize {
        let strips = self.all().flat_map(|drawn| drawn.strips.iter().flatten());
        strips.map(|strip| strip.pictures.len()).sum()
    }

    fn all(&self) -> impl Iterator<Item = &Drawn> {
        self.mistakes.iter().chain(&self.batch).chain(&self.attention)
    }
}

pub fn draw(subject: &Subject<'_>, options: &Options) -> Pictures {
    let (Ok(record), Ok(recipe)) = (&subject.record, &subject.recipe) else {
        return Pictures::default();
    };
    let scratch = Scratch::new().map_err(|why| failed(subject, &why));
    let mut studio = (scratch.as_ref().map_err(String::clone))
        .and_then(|scratch| Studio::open(subject, recipe, scratch, options));
    let mut draw = |(network, task): (Network<'_>, &Finished), scene: Scene| {
        let strips = studio.as_mut().map_err(|why| why.clone()).and_then(|it| it.ask(task, &scene));
        let stand_in = studio.as_ref().ok().and_then(|it| it.stand_in);
        Drawn { network: network.to_string(), strips, stand_in }
    };

    let ids: Vec<_> = subject.mistakes.iter().flatten().map(|it| it.id.clone()).collect();
    let held_out = record.predictions(HELD_OUT).next().filter(|_| !ids.is_empty());
    let training_of = |network: Network<'_>| record.task(&network.training());
    // The submission's networks, rather than their teachers.
    let training =
        record.predictions(TEST).find_map(|(network, _)| Some((network, training_of(network)?)));
    let mut gated = BTreeMap::new();
    for (network, task) in record.predictions(HELD_OUT).chain(record.predictions(TEST)) {
        if pools_with_sse(&task.settings) && training_of(network).is_some() {
            gated.entry(network.member).or_insert((network, task));
        }
    }
    let gated = gated.into_values().take(MOST_GATED_MEMBERS);
    Pictures {
        mistakes: held_out.map(|it| draw(it, Scene::Images(ids))),
        batch: training.map(|it| draw(it, Scene::Batch(IN_A_BATCH))),
        attention: gated.map(|it| draw(it, Scene::Attention(UNDER_A_GATE))).collect(),
    }
}

fn pools_with_sse(settings: &Value) -> bool {
    settings["pooling"] == "sse"
        || settings.as_object().is_some_and(|fields| fields.values().any(pools_with_sse))
}

struct Studio<'a> {
    subject: &'a Subject<'a>,
    scratch: &'a Scratch,
    session: Session<'a>,
    folders: BTreeMap<String, PathBuf>,
    stand_in: Option<&'static str>,
}

impl<'a> Studio<'a> {
    fn open(
        subject: &'a Subject<'a>,
        recipe: &Recipe,
        scratch: &'a Scratch,
        options: &Options,
    ) -> Shown<Self> {
        let (entry, root) = (&subject.run.entry, subject.root);
        if options.no_pictures {
            return Err("The pictures are left out, as --no-pictures asks.".to_owned());
        } else if !subject.folders.contains_key(DATA) && !entry.generated {
            return Err("The pictures need the run's data; give it with --data.".to_owned());
        }
        let (library, stand_in) =
            match trust::stored_plugin(entry, root, options.evidence.trust_plugin) {
                Ok(stored) => (stored, None),
                Err(why) => installed(recipe, why)?,
            };
        let session = start(subject, recipe, scratch, library)?;
        let mut folders = subject.folders.clone();
        demo::restore(&session, entry, &mut folders);
        Ok(Self { subject, scratch, session, folders, stand_in })
    }

    fn ask(&mut self, task: &Finished, scene: &Scene) -> Shown<Vec<Strip>> {
        match self.illustrate(task, scene) {
            Err(why) if plugin_is_too_old(&why) => {
                if let Some(stored) = self.stand_in {
                    return Err(format!(
                        "No pictures: the run's own plugin {stored}, and the installed one is too old to draw any."
                    ));
                }
                let recipe = &self.session.recipe;
                let (library, stand_in) = installed(recipe, "is too old to draw pictures")?;
                self.session = start(self.subject, recipe, self.scratch, library)?;
                self.stand_in = stand_in;
                self.ask(task, scene)
            }
            answer => answer.map_err(|why| failed(self.subject, &why)),
        }
    }

    fn illustrate(&self, recorded: &Finished, scene: &Scene) -> Result<Vec<Strip>> {
        let stored = |(name, digest): (&String, _)| {
            Some((name.clone(), self.subject.root.store.verified(digest).ok()?))
        };
        let inputs = recorded.inputs.iter().filter_map(|(name, digest)| stored((name, *digest)));
        let task = Task {
            name: recorded.name.clone(),
            settings: recorded.settings.clone(),
            inputs: BTreeMap::new(),
            computes: true,
            trains: false,
        };
        let workplace = Workplace(self.scratch.root.store.workplaces());
        let task = self.session.request(&task, inputs.collect(), self.folders.clone(), &workplace);
        let request = Request::Illustrate(Illustration { task, scene: scene.clone() });
        self.session.ask("pictures", request)
    }
}

/// The plugin that stands in for a stored one, of which `why` is true. None is compiled for this.
fn installed(recipe: &Recipe, why: &'static str) -> Shown<(Library, Option<&'static str>)> {
    // Never a path: the recipe may be a stranger's.
    let is_installed = plugins::is_installed(&recipe.plugin).unwrap_or(false);
    match is_installed.then(|| plugins::find(&recipe.plugin)) {
        Some(Ok(Some(library))) => Ok((library, Some(why))),
        Some(_) => Err(format!(
            "No pictures: the run's own plugin {why}; `host setup` builds one to stand in."
        )),
        None => Err(format!(
            "No pictures: the run's own plugin {why}, and none is installed to stand in."
        )),
    }
}

fn start<'a>(
    subject: &Subject<'_>,
    recipe: &Recipe,
    scratch: &'a Scratch,
    library: Library,
) -> Shown<Session<'a>> {
    let machine = Machine::cpu();
    let session =
        Session::with_plugin(&scratch.root, recipe.clone(), &machine, Some(1), |_, _| Ok(library));
    let mut session = session.map_err(|why| failed(subject, &why))?;
    // The user's own store has unpacked the data already, which can take minutes.
    if trust::is_granted(subject.root, subject.run.entry.plugin) {
        session.cache.folder = subject.root.store.cache();
        // Nothing is to be removed from it.
        session.cache.disk = u64::MAX;
    }
    Ok(session)
}

fn failed(subject: &Subject<'_>, why: &anyhow::Error) -> String {
    subject.public(&format!("No pictures: {why:#}."))
}

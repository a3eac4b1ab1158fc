//! Reads a folder's sheets and checks all its images, before anything trains.

use std::collections::BTreeSet;

use host_abi::{DATA, Outputs};
use host_tables::{Fingerprint, LabelSheet, Labels, Problems, Target};
use serde::{Deserialize, Serialize};

use super::{Context, artifacts};
use crate::data::Survey;
use crate::{Data, Failure, Folder, Labelling, Plugin, Result, Samples, Split};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Index<P: Plugin> {
    pub data: P::Data,
    /// The competition's own folder by default.
    pub input: Option<String>,
}

impl<P: Plugin> Index<P> {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Outputs> {
        let (data, folder_name) = (&self.data, self.input.as_deref().unwrap_or(DATA));
        let folder = &context.folder(folder_name)?;
        let sheet = data.labels().file;
        if self.input.is_none() && !folder.has(&sheet) {
            // Whatever else a wrong folder lacks would only bury this.
            return Err(folder.lacks_file(&sheet));
        }
        let mut wanted = match &self.input {
            Some(input) => vec![(input.as_str(), input_samples(data, folder, input))],
            None => [Split::Train, Split::Test]
                .map(|split| (split.name(), split_samples(data, folder, split)))
                .into(),
        };
        if self.input.is_none() && wanted[0].1.is_err() {
            wanted.splice(1..1, unlabelled(data, folder).map(|it| (Split::Train.name(), Ok(it))));
        }
        survey(data, folder, folder_name, wanted, context)?;
        Ok(Outputs::default())
    }
}

/// An input's rows, which must have the labels that the plugin declares for it.
fn input_samples<D: Data>(data: &D, folder: &Folder, name: &str) -> Result<Samples> {
    let samples = data.read_input(name, folder)?;
    let classes = |targets: &[Target]| targets.iter().map(|it| it.classes).collect::<Vec<_>>();
    let (found, own) = (classes(&samples.targets), classes(&data.labels().targets));
    match D::INPUTS.iter().find(|input| input.name == name).map(|input| input.labelling) {
        Some(Labelling::Same | Labelling::Scored) if found != own => Err(Failure::task(format!(
            "its input {name} has {found:?} classes and the competition {own:?}; declare it as \
             `Labelling::Other`"
        ))),
        Some(Labelling::Other) if found.is_empty() => Err(Failure::task(format!(
            "its input {name} has no targets; declare it as `Labelling::None`"
        ))),
        _ => Ok(samples),
    }
}

/// The images of a sheet that has bad rows, so that their problems are reported with the sheet's.
fn unlabelled<D: Data>(data: &D, folder: &Folder) -> Option<Samples> {
    let LabelSheet { file, id_column, .. } = data.labels();
    let ids = folder.sheet(&file, &[&id_column]).ok()?.texts(&id_column).ok()?;
    let ids: BTreeSet<_> = ids.into_iter().filter(|id| !id.is_empty()).collect();
    (!ids.is_empty()).then(|| Samples {
        ids: ids.into_iter().collect(),
        targets: Vec::new(),
        labels: Vec::new(),
        images: data.images(folder, Split::Train),
    })
}

/// Checks every image of these sets, and writes the sets' files.
pub(super) fn survey<D: Data>(
    data: &D,
    folder: &Folder,
    folder_name: &str,
    wanted: Vec<(&str, Result<Samples>)>,
    context: &Context<'_>,
) -> Result<()> {
    let (cache, problems) = (&context.0.cache, Problems::default());
    let mut survey = Survey { data, folder, folder_name, cache, problems };
    for (name, samples) in wanted {
        if let Some((set, prints)) = survey.of(name, samples)? {
            context.write(&artifacts::set(name), &set)?;
            let file = context.output(&artifacts::fingerprints(name).file);
            Fingerprint::write(&file, &set.ids, &prints).map_err(Failure::task)?;
        }
    }
    Ok(survey.problems.finish()?)
}

pub fn split_samples<D: Data>(data: &D, folder: &Folder, split: Split) -> Result<Samples> {
    let images = data.images(folder, split);
    let sheet = data.labels();
    Ok(match split {
        Split::Train => {
            let (Labels { ids, values }, LabelSheet { targets, .. }) = (
                sheet.read_named(&folder.verified_sheet(&sheet.file)?, &data.class_names())?,
                sheet,
            );
            Samples { ids, targets, labels: values, images }
        }
        Split::Test => {
            Samples { ids: data.test_ids(folder)?, targets: Vec::new(), labels: Vec::new(), images }
        }
    })
}

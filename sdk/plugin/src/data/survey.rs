//! Finds and decodes every image of a set once, so that no bad file stops a training later.

use std::collections::BTreeMap;

use host_abi::{Cache, Digest, Fault};
use host_tables::{Fingerprint, Problems, Target};
use host_vision::fingerprint;
use rayon::prelude::*;

use super::locate::Finder;
use super::packed::Pack;
use super::set::{Set, Stored, decode_file};
use crate::events::Meter;
use crate::{Data, Failure, Folder, Images, Result, Samples, Split};

/// An image that decodes.
type Found = (Stored, Fingerprint);

pub struct Survey<'a, D> {
    pub data: &'a D,
    pub folder: &'a Folder,
    pub folder_name: &'a str,
    pub cache: &'a Cache,
    /// All that is wrong so far, to be reported together.
    pub problems: Problems,
}

impl<D: Data> Survey<'_, D> {
    /// The set, unless it has a problem.
    pub fn of(
        &mut self,
        name: &str,
        samples: Result<Samples>,
    ) -> Result<Option<(Set, Vec<Fingerprint>)>> {
        let Some(samples) = self.note(samples)? else { return Ok(None) };
        check(&samples)
            .map_err(|why| Failure::task(format!("its samples of {name} have {why}")))?;
        let Samples { ids, targets, labels, images } = samples;
        let rows = ids.len();
        let mut packs = Vec::new();
        let found = match images {
            _ if ids.is_empty() && name == Split::Test.name() => {
                tracing::warn!("there are no test images, so the submission will be empty");
                Ok(Vec::new())
            }
            _ if ids.is_empty() => Err(self.folder.lacks(&format!("{name} rows"))),
            Images::In(inner) => {
                Finder::new(self.folder, &inner).map(|finder| self.decode(finder.find_all(&ids)))
            }
            Images::Files(files) => {
                Ok(self.decode(files.iter().map(|file| Ok(file.as_str())).collect()))
            }
            Images::Packed(files) => self.unpack(&ids, &files, &mut packs),
        };
        let mut whole = Vec::with_capacity(rows);
        for image in self.note(found)?.into_iter().flatten() {
            whole.extend(self.note(image)?);
        }
        let (images, prints): (Vec<_>, Vec<_>) = whole.into_iter().unzip();
        let (name, folder) = (name.to_owned(), self.folder_name.to_owned());
        let set = (images.len() == rows).then_some(Set {
            name,
            folder,
            targets,
            ids,
            labels,
            images,
            packs,
        });
        Ok(set.map(|set| (set, prints)))
    }

    /// A fault of the data joins the list. Any other stops the task.
    fn note<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(failure) if failure.fault == Fault::Input => {
                self.problems.push(failure);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    fn decode(&self, files: Vec<Result<&str>>) -> Vec<Result<Found>> {
        let meter = Meter::new(files.len());
        let decode = |file: Result<&str>| {
            meter.advance(1);
            let name = file?.to_owned();
            let digest = self.folder.digest(&name)?;
            let image = decode_file(&self.folder.path().join(&name), digest, D::CHANNELS)?;
            Ok((Stored::File { name, digest }, Fingerprint(fingerprint(&image))))
        };
        files.into_par_iter().map(decode).collect()
    }

    fn unpack(
        &self,
        ids: &[String],
        files: &[String],
        packs: &mut Vec<(String, Digest)>,
    ) -> Result<Vec<Result<Found>>> {
        let meter = Meter::new(ids.len());
        let mut by_id: BTreeMap<String, Vec<Found>> = BTreeMap::new();
        for (pack, file) in files.iter().enumerate() {
            let digest = self.folder.digest(file)?;
            let (unpacked, places) =
                Pack::unpack(self.data, &self.folder.verified(file)?, digest, self.cache)?;
            let look = |(id, offset, size)| {
                meter.advance(1);
                let image = unpacked.read(offset, size, D::CHANNELS)?;
                let stored =
                    Stored::Packed { pack, offset, size, digest: Digest::of(image.pixels()) };
                Ok((id, (stored, Fingerprint(fingerprint(&image)))))
            };
            for (id, found) in places.into_par_iter().map(look).collect::<Result<Vec<_>>>()? {
                by_id.entry(id).or_default().push(found);
            }
            packs.push((file.clone(), digest));
        }
        let place = format!("{} in {}", files.join(", "), self.folder.path().display());
        let find = |id: &String| match by_id.get(id).map(Vec::as_slice) {
            Some([found]) => Ok(found.clone()),
            Some(_) => {
                Err(Failure::input(format!("`{id}` has several images in {place}; keep one")))
            }
            None => Err(Failure::input(format!(
                "`{id}` has no image in {place}; add it, or remove its row"
            ))),
        };
        Ok(ids.iter().map(find).collect())
    }
}

/// Refuses lists that a plugin has made of unequal lengths.
fn check(Samples { ids, targets, labels, images }: &Samples) -> Result<(), String> {
    let one_each = |count: usize, what: &str, wanted: usize, of: &str| {
        if count == wanted {
            return Ok(());
        }
        Err(format!("{count} {what} for {wanted} {of}; give one for each, in their order"))
    };
    if let Images::Files(files) = images {
        one_each(files.len(), "`Images::Files`", ids.len(), "ids")?;
    }
    one_each(labels.len(), "lists of `labels`", targets.len(), "targets")?;
    for (labels, Target { name, classes }) in labels.iter().zip(targets) {
        one_each(labels.len(), &format!("labels of `{name}`"), ids.len(), "ids")?;
        if let Some(row) = labels.iter().position(|&label| label as usize >= *classes) {
            let (label, id) = (labels[row], &ids[row]);
            return Err(format!("{label} as the `{name}` of `{id}`; give one below {classes}"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use host_tables::LabelSheet;
    use serde::{Deserialize, Serialize};

    use super::*;

    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Unread;

    impl Data for Unread {
        fn labels(&self) -> LabelSheet {
            unreachable!()
        }

        fn demo(&self, _: &Path) -> Result<()> {
            unreachable!()
        }
    }

    #[test]
    fn lists_that_do_not_fit_the_ids_are_refused_before_an_image_is_read() {
        let cache = &Cache { folder: "".into(), plugin: Digest::of(""), memory: 0, disk: 0 };
        let (folder, problems) = (&Folder::listing(&["a.png"]), Problems::default());
        let mut survey = Survey { data: &Unread, folder, folder_name: "data", cache, problems };
        for (files, labels, expected) in [
            (1, vec![vec![0, 1]], "1 `Images::Files` for 2 ids;"),
            (3, vec![vec![0, 1]], "3 `Images::Files` for 2 ids;"),
            (2, vec![], "0 lists of `labels` for 1 targets;"),
            (2, vec![vec![0]], "1 labels of `grade` for 2 ids;"),
            (2, vec![vec![0, 2]], "2 as the `grade` of `b`;"),
        ] {
            let samples = Samples {
                ids: vec!["a".into(), "b".into()],
                targets: vec![Target { name: "grade".into(), classes: 2 }],
                labels,
                images: Images::Files(vec!["a.png".into(); files]),
            };
            let said = survey.of("train", Ok(samples)).unwrap_err().message;
            assert!(said.starts_with(&format!("its samples of train have {expected}")), "{said}");
        }
    }
}

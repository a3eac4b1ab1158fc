//! Finds and decodes every image of a set once, so that no bad file stops a training later.

use std::collections::BTreeMap;

use host_abi::{Cache, Digest, Fault};
use host_tables::{Fingerprint, Problems};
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
        let Some(Samples { ids, targets, labels, images }) = self.note(samples)? else {
            return Ok(None);
        };
        let rows = ids.len();
        let is_whole = |(labels, target): (&Vec<u32>, &host_tables::Target)| {
            labels.len() == rows && labels.iter().all(|&label| (label as usize) < target.classes)
        };
        if labels.len() != targets.len() || !labels.iter().zip(&targets).all(is_whole) {
            return Err(Failure::task(format!(
                "its labels of {name} do not fit its ids and targets"
            )));
        }
        if matches!(&images, Images::Files(files) if files.len() != rows) {
            return Err(Failure::task(format!(
                "its `Images::Files` of {name} are not one for each id"
            )));
        }
        let mut packs = Vec::new();
        let found = match images {
            _ if ids.is_empty() && name == Split::Test.name() => {
                tracing::warn!("there are no test images, so the submission will be empty");
                Ok(Vec::new())
            }
            _ if ids.is_empty() => Err(self.folder.lacks(&format!("{name} rows"))),
            Images::In(inner) => Finder::new(self.folder, &inner)
                .map(|finder| self.decode(ids.iter().map(|id| finder.find(id)).collect())),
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

//! The test rows of a folder that is not laid out as the competition's.

use std::collections::BTreeSet;

use super::locate::{Finder, without_extension};
use crate::folder::{is_image, path_from};
use crate::{Data, Failure, Folder, Images, Result, Samples, Split};

/// The competition's test images if they are in their usual place, and else every image.
///
/// An id is a file's path. It keeps its extension unless the `example` of an id has none.
pub fn samples<D: Data>(data: &D, folder: &Folder, example: Option<&str>) -> Result<Samples> {
    let (ids, images) = match data.images(folder, Split::Test) {
        Images::Packed(files) => {
            let mut ids = Vec::new();
            for file in &files {
                data.unpack(&folder.verified(file)?, &mut |id, _| ids.push(id.to_owned()))?;
            }
            (ids, Images::Packed(files))
        }
        Images::In(inner) => named(folder, &inner, example),
        Images::Files(_) => named(folder, "", example),
    };
    if ids.is_empty() {
        let (folder, sample) = (folder.path().display(), D::SAMPLE_SUBMISSION);
        return Err(Failure::input(format!(
            "{folder} has neither images nor a {sample}; give a folder of JPEG, PNG, TIFF, BMP \
             or WebP files"
        )));
    }
    Ok(Samples { ids, targets: Vec::new(), labels: Vec::new(), images })
}

/// Looks in the whole folder for listed images whose usual place is absent, unless that could take
/// training images of the same names for them.
pub fn wherever<D: Data>(data: &D, folder: &Folder, usual: Images) -> Images {
    let is_absent = |images: &Images| match images {
        Images::In(inner) => Finder::new(folder, inner).is_err(),
        Images::Files(_) | Images::Packed(_) => false,
    };
    if is_absent(&usual) && is_absent(&data.images(folder, Split::Train)) {
        Images::In(String::new())
    } else {
        usual
    }
}

fn named(folder: &Folder, usual_place: &str, example: Option<&str>) -> (Vec<String>, Images) {
    let is_used = folder.images().any(|file| path_from(usual_place, file).is_some());
    let place = if is_used { usual_place } else { "" };
    let within = |file| Some((path_from(place, file)?, file.to_owned()));
    let (paths, files): (Vec<_>, _) = folder.images().filter_map(within).unzip();
    (ids_of(&paths, example.is_none_or(is_image)), Images::Files(files))
}

/// Extensions also stay where two ids would be the same without them.
fn ids_of(paths: &[&str], with_extensions: bool) -> Vec<String> {
    let stems: Vec<_> = paths.iter().map(|path| without_extension(path)).collect();
    let are_distinct = stems.iter().collect::<BTreeSet<_>>().len() == stems.len();
    let ids = if with_extensions || !are_distinct { paths } else { &stems };
    ids.iter().map(|&id| id.to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extensions_go_only_where_the_ids_stay_distinct() {
        assert_eq!(ids_of(&["a.b.png", "c/a.b.JPG"], false), ["a.b", "c/a.b"]);
        assert_eq!(ids_of(&["a.png", "b.png"], true), ["a.png", "b.png"]);
        assert_eq!(ids_of(&["a.jpg", "a.png", "b.png"], false), ["a.jpg", "a.png", "b.png"]);
    }
}

//! Finds the image file of an id.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use crate::folder::path_from;
use crate::{Failure, Folder, Result};

/// The most paths that an error lists.
const MOST_SHOWN: usize = 5;

/// The images in and below one folder.
pub struct Finder<'a> {
    folder: &'a Path,
    inner: String,
    /// By each [`folded`] end of their paths, without the extension: `a/b.png` is under `b` and
    /// `a/b`. So an id with its folder is found at once, however many folders have such a name.
    by_end: BTreeMap<String, Vec<&'a str>>,
}

impl<'a> Finder<'a> {
    pub fn new(folder: &'a Folder, inner: &str) -> Result<Self> {
        let mut by_end: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for file in folder.images().filter(|file| path_from(inner, file).is_some()) {
            let path = without_extension(file);
            for start in path.match_indices('/').map(|(slash, _)| slash + 1).chain([0]) {
                by_end.entry(folded(&path[start..])).or_default().push(file);
            }
        }
        if by_end.is_empty() {
            return Err(no_images(folder, inner));
        }
        Ok(Self { folder: folder.path(), inner: inner.to_owned(), by_end })
    }

    /// Each id's file. Ids are matched loosely, so one whose image is missing could take another's.
    pub fn find_all(&self, ids: &[String]) -> Vec<Result<&'a str>> {
        let mut owners = BTreeMap::new();
        let find = |id| {
            let file = self.find(id)?;
            match *owners.entry(file).or_insert(id) {
                owner if owner == id => Ok(file),
                owner => Err(Failure::input(format!(
                    "`{owner}` and `{id}` both lead to {}; add the missing image, or remove its row",
                    self.folder.join(file).display()
                ))),
            }
        };
        ids.iter().map(String::as_str).map(find).collect()
    }

    /// Of several files that could be meant, the one that is spelled most like the id.
    fn find(&self, id: &str) -> Result<&'a str> {
        let keys = [id, without_extension(id), name(id), stem(id)];
        let Some(all) = keys.into_iter().find_map(|key| self.by_end.get(&folded(key))) else {
            return Err(Failure::input(format!(
                "{} has no image for `{id}`; add it, or remove its row",
                self.folder.join(&self.inner).display()
            )));
        };
        let tests: [&dyn Fn(&str) -> bool; 5] = [
            &|file| path_from(&self.inner, file) == Some(id),
            &|file| {
                file.strip_suffix(id).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
            },
            &|file| name(file).eq_ignore_ascii_case(id),
            &|file| stem(file) == id,
            &|_| true,
        ];
        let passing = |test: &dyn Fn(&str) -> bool| {
            all.iter().copied().filter(|file| test(file)).collect::<Vec<_>>()
        };
        if let Some(&[file]) = tests.into_iter().map(passing).find(|it| !it.is_empty()).as_deref() {
            return Ok(file);
        }
        let all = listed(all);
        Err(Failure::input(format!(
            "`{id}` could be any of {all}; keep one, or make the id its path"
        )))
    }
}

fn no_images(folder: &Folder, inner: &str) -> Failure {
    let place =
        |file| Path::new(file).parent()?.to_str().map(|it| if it.is_empty() { "." } else { it });
    let places = Vec::from_iter(folder.images().filter_map(place).collect::<BTreeSet<_>>());
    if places.is_empty() {
        return folder.lacks("images");
    }
    Failure::input(format!(
        "{} has no images in {}/, only in {}; move them there, or name their folder if the \
         recipe's `data` has a key for it",
        folder.path().display(),
        inner.trim_end_matches('/'),
        listed(&places)
    ))
}

fn listed(paths: &[&str]) -> String {
    match paths.split_at(paths.len().min(MOST_SHOWN)) {
        (all, []) => all.join(", "),
        (shown, more) => format!("{} and {} more", shown.join(", "), more.len()),
    }
}

/// In lower case, and with accents as sheets have them: macOS stores `é` as two characters.
fn folded(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}

fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn stem(path: &str) -> &str {
    name(without_extension(path))
}

pub fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').filter(|(_, end)| !end.contains('/')).map_or(path, |(rest, _)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_whose_image_is_missing_does_not_take_another_rows() {
        let folder = Folder::listing(&["10.png", "dogs/1.jpg"]);
        let finder = Finder::new(&folder, "").unwrap();
        for (ids, file) in
            [(["10", "10.5"], "10.png"), (["cats/1.jpg", "dogs/1.jpg"], "dogs/1.jpg")]
        {
            let found = finder.find_all(&ids.map(String::from));
            let expected = format!("`{}` and `{}` both lead to {file};", ids[0], ids[1]);
            assert!(found[1].as_ref().unwrap_err().message.starts_with(&expected));
        }
    }

    #[test]
    fn namesakes_are_told_apart_by_their_folders_however_the_place_is_written() {
        let files = ["Test/a.png", "Test/v1.0/a.png", "Test/x/a.png", "tests/a.png"];
        let folder = Folder::listing(&files);
        for inner in ["test", "Test/", "./Test"] {
            let (finder, ids) = (Finder::new(&folder, inner).unwrap(), folder.images_in(inner));
            assert_eq!(ids, ["a.png", "v1.0/a.png", "x/a.png"]);
            assert!(ids.iter().zip(files).all(|(id, file)| finder.find(id) == Ok(file)));
            assert_eq!(finder.find("v1.0/a"), Ok("Test/v1.0/a.png"));
            assert_eq!(finder.find("Test/x/a.png"), Ok("Test/x/a.png"));
            assert!(finder.find("a").unwrap_err().message.contains("could be any of"));
        }
        assert_eq!(folder.images_in("."), files);
        assert!(["/Test", "../Test"].iter().all(|inner| Finder::new(&folder, inner).is_err()));
        let said = Finder::new(&folder, "imgs").err().unwrap().message;
        assert!(
            said.contains("no images in imgs/, only in Test, Test/v1.0, Test/x, tests;"),
            "{said}"
        );
    }
}

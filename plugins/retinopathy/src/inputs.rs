//! The external sets: each in its publisher's layout, or as images with an `id_code,diagnosis` sheet.

use std::collections::BTreeSet;

use host_plugin::tables::{Labels, Target};
use host_plugin::{Failure, Folder, Images, Input, Labelling, Result, Samples};

use crate::{COLUMNS, GRADES, sheet};

pub const EYEPACS: &str = "eyepacs2015";
pub const IDRID: &str = "idrid";
pub const MESSIDOR: &str = "messidor";

pub const ALL: [Input; 3] = [
    Input {
        name: EYEPACS,
        about: "Kaggle's 2015 retinopathy set, resized or not: trainLabels.csv and its images",
        labelling: Labelling::Same,
    },
    Input {
        name: IDRID,
        about: "IDRiD's \"B. Disease Grading\" folder",
        labelling: Labelling::Scored,
    },
    Input {
        name: MESSIDOR,
        about: "Messidor's images, with Google's messidor_data.csv or the publisher's .xls files",
        labelling: Labelling::Scored,
    },
];

/// The columns of ids and of grades.
pub const EYEPACS_COLUMNS: [&str; 2] = ["image", "level"];
pub const PUBLISHERS_COLUMNS: [&str; 2] = ["Image name", "Retinopathy grade"];
pub const REGRADED_COLUMNS: [&str; 2] = ["image_id", "adjudicated_dr_grade"];

pub fn read(name: &str, folder: &Folder) -> Result<Samples> {
    let named = |part: &str| sheets(folder, |file| file_name(file).contains(part));
    let (labels, place) = match name {
        EYEPACS if let [file, ..] = named("trainlabels.")[..] => (
            folder.labels(&sheet(file, EYEPACS_COLUMNS))?,
            place(folder, |name| ["train", "resized_train"].contains(&name)),
        ),
        // Its test photos have the names of its training photos, and the solution leaves them out.
        IDRID if let [file, ..] = named("training labels")[..] => (
            folder.labels(&sheet(file, PUBLISHERS_COLUMNS))?,
            place(folder, |name| name.ends_with("training set")),
        ),
        MESSIDOR if let [file, ..] = named("messidor_data")[..] => {
            (regraded(folder, file)?, String::new())
        }
        MESSIDOR if let files @ [_, ..] = &named("annotation")[..] => {
            (annotated(folder, files)?, String::new())
        }
        _ => (plain(name, folder)?, place(folder, |name| name == "train_images")),
    };
    Ok(Samples {
        ids: labels.ids,
        targets: vec![Target { name: COLUMNS[1].into(), classes: GRADES }],
        labels: labels.values,
        images: Images::In(place),
    })
}

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_lowercase()
}

fn sheets(folder: &Folder, wanted: impl Fn(&str) -> bool) -> Vec<&str> {
    let is_sheet =
        |file: &str| [".csv", ".xls", ".xlsx"].iter().any(|end| file_name(file).ends_with(end));
    folder.files().filter(|file| is_sheet(file) && wanted(file)).collect()
}

/// The first folder of images that has a wanted name, or else the whole input.
fn place(folder: &Folder, wanted: impl Fn(&str) -> bool) -> String {
    let mut parents = folder.images().filter_map(|file| Some(file.rsplit_once('/')?.0));
    parents.find(|parent| wanted(&file_name(parent))).unwrap_or_default().to_owned()
}

fn plain(name: &str, folder: &Folder) -> Result<Labels> {
    let is_for_tests =
        |file: &str| ["sample_submission.csv", "test.csv"].contains(&file_name(file).as_str());
    match sheets(folder, |file| !is_for_tests(file))[..] {
        [] => Err(folder.lacks("label sheet")),
        [file] => folder.labels(&sheet(file, COLUMNS)),
        ref files => Err(Failure::input(format!(
            "any of {} could hold the grades of {name}; keep one",
            files.join(", ")
        ))),
    }
}

/// Google graded Messidor-2, which shares only most of its photos with Messidor, and left the
/// grades of a few unreadable ones empty.
fn regraded(folder: &Folder, file: &str) -> Result<Labels> {
    let stem = |path: &str| file_name(path).split('.').next().map(str::to_owned);
    let present: BTreeSet<_> = folder.images().map(stem).collect();
    let sheet = folder.sheet(file, &REGRADED_COLUMNS)?;
    let (all, column) = (sheet.ids(REGRADED_COLUMNS[0])?, sheet.column(REGRADED_COLUMNS[1])?);
    let (listed, mut ids, mut grades) = (all.len(), Vec::new(), Vec::new());
    for (id, row) in all.into_iter().zip(sheet.rows()) {
        if present.contains(&stem(&id)) && !row.text(column).is_empty() {
            grades.push(row.label(column, GRADES)?);
            ids.push(id);
        }
    }
    tracing::info!("{} of the {listed} rows of {file} have a grade and an image", ids.len());
    Ok(Labels { ids, values: vec![grades] })
}

/// The publisher ships one sheet with each folder of images.
fn annotated(folder: &Folder, files: &[&str]) -> Result<Labels> {
    tracing::warn!(
        "Messidor's own grade 3 covers the competition's 3 and 4; for the solution's grades, add Google's messidor_data.csv to its folder"
    );
    let (mut ids, mut grades) = (Vec::new(), Vec::new());
    for file in files {
        let labels = folder.labels(&sheet(file, PUBLISHERS_COLUMNS))?;
        ids.extend(labels.ids);
        grades.extend(labels.values.concat());
    }
    Ok(Labels { ids, values: vec![grades] })
}

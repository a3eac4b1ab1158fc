//! The external sets, in their publishers' layouts.

use std::collections::BTreeSet;

use host_plugin::tables::{LabelSheet, Labels, Target};
use host_plugin::{Failure, Folder, Images, Input, Labelling, Result, Samples};

use crate::{DISEASES, label};

pub const LABELLED: &str = "cassava2019";
pub const UNLABELLED: &str = "cassava2019_unlabelled";
pub const PLANT_VILLAGE: &str = "plant_village";
pub const PLANT_PATHOLOGY: &str = "plant_pathology";

pub const ALL: [Input; 4] = [
    Input {
        name: LABELLED,
        about: "Kaggle's cassava-disease (2019): the folders cbb, cbsd, cgm, cmd and healthy",
        labelling: Labelling::Same,
    },
    Input {
        name: UNLABELLED,
        about: "the same download: its extraimages and test folders",
        labelling: Labelling::None,
    },
    Input {
        name: PLANT_VILLAGE,
        about: "PlantVillage: one folder of images for each class",
        labelling: Labelling::Other,
    },
    Input {
        name: PLANT_PATHOLOGY,
        about: "Kaggle's plant-pathology-2020-fgvc7: train.csv and images",
        labelling: Labelling::Other,
    },
];

pub fn read(name: &str, folder: &Folder) -> Result<Samples> {
    let disease = |file: &str| DISEASES.iter().position(|it| it.eq_ignore_ascii_case(parent(file)));
    let (samples, wanted) = match name {
        LABELLED => (
            by_folder(folder, DISEASES.len(), disease),
            "images in folders named cbb, cbsd, cgm, cmd or healthy",
        ),
        UNLABELLED => {
            let files: Vec<_> =
                folder.images().filter(|file| disease(file).is_none()).map(str::to_owned).collect();
            let images = Images::Files(files.clone());
            (
                Samples { ids: files, targets: Vec::new(), labels: Vec::new(), images },
                "images outside the labelled folders",
            )
        }
        PLANT_VILLAGE => {
            let classes: BTreeSet<_> = folder.images().map(parent).collect();
            let class = |file: &str| {
                classes.iter().position(|it| *it == parent(file)).filter(|_| classes.len() > 1)
            };
            (by_folder(folder, classes.len(), class), "folders of images for two or more classes")
        }
        _ => return plant_pathology(folder),
    };
    if samples.ids.is_empty() { Err(folder.lacks(wanted)) } else { Ok(samples) }
}

/// The name of the folder that a file is in.
fn parent(file: &str) -> &str {
    file.rsplit('/').nth(1).unwrap_or_default()
}

fn by_folder(folder: &Folder, classes: usize, class_of: impl Fn(&str) -> Option<usize>) -> Samples {
    let labelled =
        folder.images().filter_map(|file| Some((file.to_owned(), class_of(file)? as u32)));
    let (files, labels): (Vec<_>, _) = labelled.unzip();
    Samples {
        ids: files.clone(),
        targets: label(classes),
        labels: vec![labels],
        images: Images::Files(files),
    }
}

/// Plant Pathology marks each row with a 1 in one of these columns.
pub fn apple_sheet() -> LabelSheet {
    let column = |name: &str| Target { name: name.into(), classes: 2 };
    let targets = ["healthy", "multiple_diseases", "rust", "scab"].map(column).into();
    LabelSheet { file: "train.csv".into(), id_column: "image_id".into(), targets }
}

fn plant_pathology(folder: &Folder) -> Result<Samples> {
    let Labels { ids, values } = folder.labels(&apple_sheet())?;
    let class = |(row, id): (usize, &String)| match (0..values.len())
        .filter(|&column| values[column][row] == 1)
        .collect::<Vec<_>>()[..]
    {
        [class] => Ok(class as u32),
        _ => Err(Failure::input(format!(
            "{PLANT_PATHOLOGY}'s train.csv: `{id}` needs a 1 in exactly one column"
        ))),
    };
    let labels = ids.iter().enumerate().map(class).collect::<Result<_>>()?;
    Ok(Samples {
        ids,
        targets: label(values.len()),
        labels: vec![labels],
        images: Images::In(String::new()),
    })
}

//! How a competition's folder becomes samples, and predictions a submission.

use std::fmt;
use std::path::Path;

use host_tables::{ClassNames, Decision, LabelSheet, LongForm, Target};
use host_vision::Image;

use super::{Settings, submission};
use crate::{Failure, Folder, Result};

/// A competition's files. The provided methods are for Kaggle's usual layout: `train_images/`,
/// `test_images/`, and a `sample_submission.csv` with one row for each test image.
///
/// ```
/// use std::path::Path;
///
/// use host_plugin::tables::{LabelSheet, Target};
/// use host_plugin::vision::Size;
/// use host_plugin::{Data, Folder, Images, Result, Split, demo};
///
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
/// struct Scans {}
///
/// impl Data for Scans {
///     fn labels(&self) -> LabelSheet {
///         let targets = vec![Target { name: "grade".into(), classes: 3 }];
///         LabelSheet { file: "grades.csv".into(), id_column: "scan".into(), targets }
///     }
///
///     fn images(&self, _: &Folder, split: Split) -> Images {
///         Images::In(format!("scans/{split}"))
///     }
///
///     // With a grouped kind of `folds`, all scans of a patient stay in one fold.
///     fn group(&self, id: &str, _: &[u32]) -> String {
///         id.split('_').next().unwrap_or(id).to_owned()
///     }
///
///     fn demo(&self, folder: &Path) -> Result<()> {
///         demo::painted(self, folder, |labels, _| {
///             demo::paint(Size::square(8), |x, _| [80.0 * labels[0] as f32 + 40.0 * x; 3])
///         })
///     }
/// }
///
/// let folder = tempfile::tempdir()?;
/// Scans {}.demo(folder.path())?;
/// assert_eq!(Scans {}.labels().read(folder.path())?.ids.len(), demo::TRAIN_ROWS);
/// # Ok::<(), host_plugin::Failure>(())
/// ```
pub trait Data: Settings + Default {
    /// The list of the test rows, in the order of the submission.
    const SAMPLE_SUBMISSION: &str = host_abi::names::SAMPLE_SUBMISSION;

    /// 1 for grey images, 3 for colour.
    const CHANNELS: usize = 3;

    /// The external data sets that a recipe may use.
    const INPUTS: &[Input] = &[];

    /// Where the labels are. An audit reads them from there, without the plugin.
    fn labels(&self) -> LabelSheet;

    /// The classes' names, where the labels and the submission hold names rather than numbers.
    /// Collect them from pairs of a target's name and its list.
    fn class_names(&self) -> ClassNames {
        ClassNames::default()
    }

    /// Fills an empty folder with generated data in the competition's layout.
    fn demo(&self, folder: &Path) -> Result<()>;

    /// Where the images are.
    fn images(&self, _folder: &Folder, split: Split) -> Images {
        Images::In(format!("{split}_images"))
    }

    /// The submission's columns, if it has a row for each image and target.
    fn long_form(&self) -> Option<LongForm> {
        None
    }

    /// The ids to predict. With none, the submission has only its header.
    fn test_ids(&self, folder: &Folder) -> Result<Vec<String>> {
        submission::test_ids(self, folder)
    }

    /// The name that rows share if grouped folds must keep them together.
    fn group(&self, id: &str, _labels: &[u32]) -> String {
        id.to_owned()
    }

    /// Writes the submission, from one decision for each target on [`Data::test_ids`]. With
    /// [`Blend`](crate::Blend), a decision's `scores` are the classes' probabilities.
    ///
    /// By default it has each row's id and classes, or a
    /// [`ProbabilitySheet`](host_tables::ProbabilitySheet) for `roc_auc` and `log_loss`. With a
    /// metric of your own or a [long form](Data::long_form), it always has classes.
    /// In `host predict` the folder may have no
    /// sample submission, and the ids are then those of its images.
    fn submit(
        &self,
        folder: &Folder,
        ids: &[String],
        decisions: &[Decision],
        file: &Path,
    ) -> Result<()> {
        submission::write(self, folder, ids, decisions, file)
    }

    /// Reads one of [`Data::INPUTS`].
    fn read_input(&self, name: &str, _folder: &Folder) -> Result<Samples> {
        Err(Failure::task(format!("it declares the input {name} but has no `read_input`")))
    }

    /// Generates one of [`Data::INPUTS`] in its publisher's layout.
    fn demo_input(&self, name: &str, _folder: &Path) -> Result<()> {
        Err(Failure::task(format!("it declares the input {name} but has no `demo_input`")))
    }

    /// Gives the id and the image of each row in a file of [`Images::Packed`].
    fn unpack(&self, file: &Path, _each: &mut dyn FnMut(&str, Image)) -> Result<()> {
        Err(Failure::task(format!("it has no `unpack` for {}", file.display())))
    }
}

/// The two halves of a competition's data. They print as `train` and `test`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Split {
    /// The labelled rows.
    Train,
    /// The rows of the submission.
    Test,
}

impl Split {
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Train => host_abi::names::TRAIN,
            Self::Test => host_abi::names::TEST,
        }
    }
}

impl fmt::Display for Split {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Where the images of some ids are. Paths start from the data's folder.
#[derive(Debug, Clone)]
pub enum Images {
    /// In or below this folder, each named by its id, with or without a usual extension.
    In(String),
    /// One file for each id, in their order.
    Files(Vec<String>),
    /// Many to a file, for [`Data::unpack`]. Each file is unpacked once, into the cache.
    Packed(Vec<String>),
}

/// An external data set, which comes by `--input NAME=PATH`.
#[derive(Debug, Clone, Copy)]
pub struct Input {
    /// Its name in recipes and on the command line.
    pub name: &'static str,
    /// What it is and how its folder is laid out, for the user who lacks it.
    pub about: &'static str,
    /// What its labels are.
    pub labelling: Labelling,
}

/// What the labels of an [`Input`] are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Labelling {
    /// The competition's own. Every fold trains on all its rows.
    Same,
    /// The competition's own, and it is split into folds and scored like the competition's rows.
    Scored,
    /// Classes of its own.
    Other,
    /// It has none.
    None,
}

/// The rows of an [`Input`].
#[derive(Debug, Clone)]
pub struct Samples {
    /// A different one for each row.
    pub ids: Vec<String>,
    /// What the labels are. Empty if there are none.
    pub targets: Vec<Target>,
    /// As `labels[target][row]`.
    pub labels: Vec<Vec<u32>>,
    /// Where the images are.
    pub images: Images,
}

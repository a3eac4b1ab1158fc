//! What the first round of members thinks: pseudo-labels for an input, and suspect labels.

use std::path::Path;

use host_abi::Outputs;
use host_tables::{Matrix, Sheet, Target};
use serde::{Deserialize, Serialize};

use super::Context;
use super::artifacts::{self, Subject, TRAIN};
use super::gathered::Gathered;
use crate::{Failure, Model, Prediction, Predictions, Result};

const HEADER: [&str; 5] = ["row", "id", "label", "predicted", "confidence"];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Consult {
    /// Only the fold's own teachers label its extra rows, so its held-out labels cannot leak in.
    PseudoLabels { teachers: Vec<String>, targets: Vec<Target>, input: String, fold: u32 },
    /// The rows that the teachers get wrong when these are held out.
    Suspects { teachers: Vec<String>, folds: Vec<u32> },
}

/// A row and the class that the teachers give it.
#[derive(Debug, Clone, Copy)]
pub struct Guess {
    pub row: usize,
    pub class: u32,
}

impl Consult {
    pub(super) fn run<M: Model>(self, context: &Context<'_>) -> Result<Outputs> {
        let (artifact, set, mut guesses) = match self {
            Self::PseudoLabels { teachers, targets, input, fold } => {
                let set = context.set(&input)?;
                let predictions =
                    context.predictions(&teachers, fold, &Subject::All(input.clone()))?;
                let guesses = guesses::<M>(&predictions, &targets, 0..set.rows())?;
                (artifacts::pseudo_labels(&input, fold), set, guesses)
            }
            Self::Suspects { teachers, folds } => {
                let gathered = Gathered::read(context, TRAIN, &teachers, &folds)?;
                let Gathered { set, rows, predictions, .. } =
                    gathered.ok_or_else(|| Failure::task("no row is held out"))?;
                let mut errors = guesses::<M>(&predictions, &set.targets, rows)?;
                errors.retain(|(guess, _)| guess.class != set.labels[0][guess.row]);
                (artifacts::suspects(), set, errors)
            }
        };
        guesses.sort_by(|a, b| b.1.total_cmp(&a.1));
        let cells = |(Guess { row, class }, confidence): (Guess, f32)| {
            let label =
                set.labels.first().map(|labels| labels[row].to_string()).unwrap_or_default();
            vec![
                row.to_string(),
                set.ids[row].clone(),
                label,
                class.to_string(),
                confidence.to_string(),
            ]
        };
        context.write_csv(&artifact.file, &HEADER, guesses.into_iter().map(cells))?;
        Ok(Outputs::default())
    }
}

/// The most probable class of each row, and its mean probability.
fn guesses<M: Model>(
    predictions: &Predictions,
    targets: &[Target],
    rows: impl IntoIterator<Item = usize>,
) -> Result<Vec<(Guess, f32)>> {
    let probabilities = |each: &Prediction| {
        let scores = M::decide(&each.outputs, targets).swap_remove(0).scores;
        let why = || Failure::recipe("teachers", "this model gives no probability for each class");
        scores.filter(|scores| scores.columns() == targets[0].classes).ok_or_else(why)
    };
    let all = predictions.iter().map(probabilities).collect::<Result<Vec<_>>>()?;
    let mean = Matrix::mean(&all.iter().collect::<Vec<_>>());
    let guess = |((row, class), scores): ((usize, u32), &[f32])| {
        (Guess { row, class }, scores[class as usize])
    };
    Ok(rows.into_iter().zip(mean.argmax()).zip(mean.iter_rows()).map(guess).collect())
}

/// The guesses in either kind of file, the most confident first.
pub fn read(path: &Path) -> Result<Vec<Guess>> {
    let sheet = Sheet::read(path, &HEADER)?;
    let whole = |column| sheet.labels(column, u32::MAX as usize);
    let guess = |(row, class): (u32, u32)| Guess { row: row as usize, class };
    Ok(whole("row")?.into_iter().zip(whole("predicted")?).map(guess).collect())
}

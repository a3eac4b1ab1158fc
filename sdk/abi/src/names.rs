//! The names in a plan that the host understands. Stored runs have them, so they never change.

use std::fmt;

/// The competition's labelled set.
pub const TRAIN: &str = "train";
/// The set of the submission.
pub const TEST: &str = "test";
/// In a prediction's name, the rows of [`TRAIN`] that its fold holds out.
pub const HELD_OUT: &str = "held-out";

/// What most competitions call the file that shows a submission's layout.
pub const SAMPLE_SUBMISSION: &str = "sample_submission.csv";

/// A training's ledger of steps.
pub const STEPS_FILE: &str = "steps.csv";
/// A training's ledger of epochs.
pub const EPOCHS_FILE: &str = "epochs.csv";

/// What a training logs, with the step, when it takes up a checkpoint.
pub const RESUMED: &str = "going on after step";

const TRAINING: &str = "train/";
const PREDICTION: &str = "predict/";
const PRETRAINING: &str = "pretraining";
const FOLD: &str = "fold-";

/// One of a member's networks, written as `b4/fold-0`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Network<'a> {
    /// The member's name.
    pub member: &'a str,
    /// With none, it is the pretrained network that all the folds start from.
    pub fold: Option<u32>,
}

impl<'a> Network<'a> {
    /// The network that is written so.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (member, fold) = text.split_once('/')?;
        let fold =
            if fold == PRETRAINING { None } else { Some(fold.strip_prefix(FOLD)?.parse().ok()?) };
        Some(Self { member, fold })
    }

    /// The name of the task that trains it.
    pub fn training(self) -> String {
        format!("{TRAINING}{self}")
    }

    /// The network that the task of this name trains, if it trains one.
    pub fn of_training(task: &'a str) -> Option<Self> {
        Self::parse(task.strip_prefix(TRAINING)?)
    }

    /// The name of the task that runs it on these rows.
    pub fn prediction(self, rows: impl fmt::Display) -> String {
        format!("{PREDICTION}{self}/{rows}")
    }

    /// The network that the task of this name runs on these rows, if it does.
    pub fn of_prediction(task: &'a str, rows: &str) -> Option<Self> {
        Self::parse(task.strip_prefix(PREDICTION)?.strip_suffix(rows)?.strip_suffix('/')?)
    }
}

impl fmt::Display for Network<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fold {
            Some(fold) => write!(out, "{}/{FOLD}{fold}", self.member),
            None => write!(out, "{}/{PRETRAINING}", self.member),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_released_names_are_written_and_read() {
        let (fold, start) =
            (Network { member: "b4", fold: Some(12) }, Network { member: "b4", fold: None });
        for (network, task) in [(fold, "train/b4/fold-12"), (start, "train/b4/pretraining")] {
            assert_eq!(network.training(), task);
            assert_eq!(Network::of_training(task), Some(network));
        }
        let task = "predict/b4/fold-12/held-out";
        assert_eq!(fold.prediction(HELD_OUT), task);
        assert_eq!(Network::of_prediction(task, HELD_OUT), Some(fold));
        for other in ["predict/0", "predict/b4/fold-1/held-out", "predict/b4/fold-1/held-out/test"]
        {
            assert_eq!(Network::of_prediction(other, TEST), None);
        }
        assert_eq!(Network::of_training("rows/b4/fold-1"), None);
    }
}

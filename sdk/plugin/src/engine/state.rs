//! All that changes while a network trains. There is no generator to save: draws come from places.

use host_optim::{Average, LossScaler, Named, Schedule};
use serde::{Deserialize, Serialize};

use super::{Checkpoint, Net, Stepper};
use crate::recipe::{Keep, Regime};
use crate::{Failure, Result, Train};

/// Where the next batch is.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Position {
    pub stage: usize,
    /// Within the stage.
    pub epoch: usize,
    /// Within the epoch.
    pub lot: usize,
}

/// The best merit so far, if the metric has been defined, and its weights.
pub type Best = Option<(Option<f64>, Named)>;

pub struct State<'a> {
    net: &'a Net,
    pub position: Position,
    pub stepper: Stepper<'a>,
    pub schedule: Schedule,
    pub average: Option<Average>,
    pub best: Best,
}

/// The part of the state that is no tensor.
#[derive(Serialize, Deserialize)]
struct Counters {
    position: Position,
    schedule: Schedule,
    scaler: Option<LossScaler>,
    best_merit: Option<f64>,
}

impl<'a> State<'a> {
    /// At the start of a stage.
    pub fn new<T: Train>(
        net: &'a Net,
        regime: &Regime<T>,
        stage: usize,
        class_counts: &[Vec<usize>],
        best: Best,
    ) -> Self {
        let (position, stage) = (Position { stage, ..Position::default() }, &regime.stages[stage]);
        Self {
            net,
            position,
            stepper: Stepper::new(net, regime, stage, class_counts),
            schedule: Schedule::new(&stage.schedule, stage.epochs),
            average: stage.average.map(|decay| Average::new(net.parameters.tensors(), decay)),
            best: best.filter(|_| stage.keep == Keep::Best),
        }
    }

    pub fn restore<T: Train>(
        net: &'a Net,
        regime: &Regime<T>,
        class_counts: &[Vec<usize>],
        checkpoint: &Checkpoint,
    ) -> Result<Self> {
        let Counters { position, schedule, scaler, best_merit } = checkpoint.noted("counters")?;
        if position.stage >= regime.stages.len() {
            return Err(Failure::task("the checkpoint is of another training"));
        }
        net.assign(checkpoint.tensors())?;
        let best =
            Some((best_merit, checkpoint.part("best"))).filter(|(_, weights)| !weights.is_empty());
        let mut state = Self {
            position,
            schedule,
            ..Self::new(net, regime, position.stage, class_counts, best)
        };
        state.stepper.scaler = scaler;
        state.stepper.optimizer.restore(&checkpoint.part("optimizer")).map_err(Failure::task)?;
        if let Some(average) = &mut state.average {
            average.restore(&checkpoint.part("average")).map_err(Failure::task)?;
        }
        Ok(state)
    }

    /// It shares the live tensors, so it is to be used before the next step.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        let mut checkpoint = Checkpoint::of(self.net.parameters.tensors());
        checkpoint.add("optimizer", &self.stepper.optimizer.state());
        self.average.iter().for_each(|average| checkpoint.add("average", &average.state()));
        self.best.iter().for_each(|(_, weights)| checkpoint.add("best", weights));
        let counters = Counters {
            position: self.position,
            schedule: self.schedule.clone(),
            scaler: self.stepper.scaler.clone(),
            best_merit: self.best.as_ref().and_then(|(merit, _)| *merit),
        };
        checkpoint.note("counters", &counters)?;
        Ok(checkpoint)
    }

    /// Runs `work` with the weights that stand for the network: the average, if there is one.
    pub fn with_published<R>(&mut self, work: impl FnOnce(&mut Best) -> Result<R>) -> Result<R> {
        let Some(average) = &self.average else { return work(&mut self.best) };
        let trained = self.net.copy();
        self.net.assign(&average.state())?;
        let result = work(&mut self.best)?;
        self.net.assign(&trained).map(|()| result)
    }

    /// Leaves the network with the weights that the stage ends on.
    pub fn finish(self) -> Result<Best> {
        match (&self.best, &self.average) {
            (Some((_, weights)), _) => self.net.assign(weights)?,
            (None, Some(average)) => self.net.assign(&average.state())?,
            (None, None) => {}
        }
        Ok(self.best)
    }
}

use std::ops::RangeInclusive;

use host_optim::{Average, Named};
use serde::Deserialize;

use crate::reference::{Tensors, assert_all_close, facts, share};

#[derive(Deserialize)]
struct Facts {
    decay: f64,
    steps: i64,
}

/// Replays the weights, norm statistics and counter of a model that PyTorch trained.
struct Replay {
    history: Named,
    model: Named,
}

impl Replay {
    fn new() -> Self {
        let history = Tensors::of("average").group("history");
        let first = |values: &tch::Tensor| {
            values.get(0).copy().set_requires_grad(values.is_floating_point())
        };
        let model = history.iter().map(|(name, values)| (name.clone(), first(values))).collect();
        Self { history, model }
    }

    fn follow(&mut self, average: &mut Average, steps: RangeInclusive<i64>) {
        for step in steps {
            for ((_, tensor), (_, values)) in self.model.iter_mut().zip(&self.history) {
                tch::no_grad(|| tensor.copy_(&values.get(step)));
            }
            average.update();
        }
    }
}

#[test]
fn the_average_equals_timms() {
    let (Facts { decay, steps }, mut replay) = (facts("average"), Replay::new());
    let mut average = Average::new(share(&replay.model), decay);
    replay.follow(&mut average, 1..=steps);
    assert_all_close(&average.state(), &Tensors::of("average").group("average"), 1e-6, "average");
}

#[test]
fn a_restored_average_continues_bit_for_bit() {
    let mut replay = Replay::new();
    let mut original = Average::new(share(&replay.model), 0.9);
    replay.follow(&mut original, 1..=10);
    let saved = original.state();
    replay.follow(&mut original, 11..=20);

    let mut resumed = Average::new(share(&replay.model), 0.9);
    resumed.restore(&saved).unwrap();
    replay.follow(&mut resumed, 11..=20);
    assert_eq!(resumed.state(), original.state());
}

//! The random tensors of a training pass, kept in place so that a graph of the pass can read them.

use std::cell::RefCell;
use std::vec;

use tch::{Device, Tensor};

use super::Pass;
use crate::runtime::upload;

type Draw = Box<dyn Fn(&Pass) -> Tensor>;

/// Each tensor that a pass has [drawn](Pass::drawn), in order, and how to draw it for another pass.
pub struct Tape(Vec<(Tensor, Draw)>);

#[derive(Default)]
enum Mode {
    #[default]
    Off,
    Recording(Tape),
    Playing(vec::IntoIter<Tensor>),
}

thread_local! {
    static MODE: RefCell<Mode> = RefCell::default();
}

impl Tape {
    /// Runs a forward pass. There is no tape if it took [draws](Pass::draws) that one cannot renew.
    pub fn record<T>(forward: impl FnOnce() -> T) -> (T, Option<Self>) {
        match in_mode(Mode::Recording(Self(Vec::new())), forward) {
            (result, Mode::Recording(tape)) => (result, Some(tape)),
            (result, _) => (result, None),
        }
    }

    /// Runs the same forward pass on the tape's tensors, whatever its seed.
    pub fn play<T>(&self, forward: impl FnOnce() -> T) -> T {
        let tensors: Vec<_> = self.0.iter().map(|(tensor, _)| tensor.shallow_clone()).collect();
        in_mode(Mode::Playing(tensors.into_iter()), forward).0
    }

    /// Overwrites the tensors with those of this training pass.
    pub fn redraw(&self, pass: &Pass) {
        for (tensor, draw) in &self.0 {
            tensor.shallow_clone().copy_(&upload(&draw(pass), tensor.device()));
        }
    }
}

pub(super) fn tensor(pass: &Pass, device: Device, draw: Draw) -> Tensor {
    MODE.with_borrow_mut(|mode| {
        if let Mode::Playing(tensors) = mode {
            return tensors.next().expect("a pass draws the same tensors each time");
        }
        let tensor = upload(&draw(pass), device);
        if let Mode::Recording(tape) = mode {
            tape.0.push((tensor.shallow_clone(), draw));
        }
        tensor
    })
}

pub(super) fn abandon_recording() {
    MODE.with_borrow_mut(|mode| {
        if matches!(mode, Mode::Recording(_)) {
            *mode = Mode::Off;
        }
    });
}

/// Also returns the mode that the work ended in.
fn in_mode<T>(mode: Mode, work: impl FnOnce() -> T) -> (T, Mode) {
    struct Reset;
    impl Drop for Reset {
        fn drop(&mut self) {
            MODE.take();
        }
    }

    MODE.set(mode);
    let _reset = Reset;
    (work(), MODE.take())
}

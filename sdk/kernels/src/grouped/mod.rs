//! The convolution within small groups of channels, down to each channel by itself.
//!
//! A job goes through a band of rows one block of channels at a time. The input's gradient is the
//! same correlation, of the output's gradient with zeros between its pixels, by the turned kernel.

mod band;
mod loops;
mod taps;

use self::band::{Band, Frame};
use self::taps::Taps;
use crate::backward::{Backward, Gradients};
use crate::bridge::{Draft, Maps, Shape, in_parallel};
use crate::lanes::LANES;
use crate::region::{Part, Sink, Source};
use crate::tiles::flat;

/// The geometry of a grouped convolution with a square kernel, which keeps the number of channels.
#[derive(Debug, Clone, Copy)]
pub struct Grouped {
    side: usize,
    stride: usize,
    /// The channels in a group.
    group: usize,
    margins: [[usize; 2]; 2],
}

impl Grouped {
    /// `margins` are the zeros before and after the rows, and before and after the columns.
    /// `None` for a geometry that has no kernel.
    pub fn new(
        [channels, group]: [usize; 2],
        side: usize,
        stride: usize,
        margins: [[usize; 2]; 2],
    ) -> Option<Self> {
        let has_loops = match group {
            1 => matches!((side, stride), (3 | 5, 1 | 2) | (7, 1)),
            4 | 8 | 16 | 32 => {
                matches!((side, stride), (3, 1 | 2)) && channels.is_multiple_of(LANES)
            }
            _ => false,
        };
        let fits = has_loops && margins.as_flattened().iter().all(|&zeros| zeros < side);
        fits.then_some(Self { side, stride, group, margins })
    }

    pub(crate) fn kernel_shape(self, channels: usize) -> Shape {
        [channels, self.side, self.side, self.group]
    }

    pub(crate) fn forward(
        self,
        input: &dyn Source,
        weight: &Maps,
        sink: Sink<'_>,
    ) -> (Draft, Vec<Part>) {
        let [images, height, width, channels] = input.shape();
        let size = |size: usize, [before, after]: [usize; 2]| {
            let spare = (size + before + after).checked_sub(self.side);
            spare.expect("maps that are no smaller than the kernel") / self.stride + 1
        };
        let shape = [images, size(height, self.margins[0]), size(width, self.margins[1]), channels];
        let before = self.margins.map(|[before, _]| before);
        let frame = self.frame(before, [self.stride, 1], shape);
        let (taps, mut output) = (Taps::of(weight, false), Draft::empty(shape));
        let parts = in_parallel(Band::all(frame, output.values_mut()), |band| {
            band.correlate(input, &taps, sink, None).0
        });
        (output, flat(parts))
    }

    pub(crate) fn backward(self, pass: Backward<'_>) -> Gradients {
        let before = self.margins.map(|[before, _]| self.side - 1 - before);
        let frame = self.frame(before, [1, self.stride], pass.input.shape());
        let (taps, mut input) = (Taps::of(pass.weight, true), Draft::empty(frame.shape));
        let bands = in_parallel(Band::all(frame, input.values_mut()), |band| {
            band.correlate(pass.gradient, &taps, pass.sink, Some(pass.input))
        });
        let (parts, sums): (Vec<_>, Vec<_>) = bands.into_iter().unzip();
        Gradients { input: input.finish(), weight: taps.gradient(&sums), parts: flat(parts) }
    }

    fn frame(self, before: [usize; 2], [stride, spacing]: [usize; 2], shape: Shape) -> Frame {
        Frame { side: self.side, group: self.group, stride, spacing, before, shape }
    }
}

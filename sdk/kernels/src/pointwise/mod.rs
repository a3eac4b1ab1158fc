//! The 1×1 convolution, as matrix products over tiles of pixels.

mod panels;

use self::panels::{Panels, padded, transpose};
use crate::backward::{Backward, Gradients};
use crate::bridge::{Draft, Maps, Matrix, in_parallel, multiply};
use crate::region::{Part, Sink, Source};
use crate::scratch::Scratch;
use crate::tiles::{Tile, flat, spread_out};

/// With fewer pixels, a product waits for the weights to come from memory.
const LEAST_PIXELS: usize = 96;
/// Up to this many weights, their gradient stays in the cache beside a tile.
const FEW_WEIGHTS: usize = 160_000;
/// The parts that a sum over pixels, or the rows of a gradient, are cut into for the threads.
const SHARES: usize = 8;
/// The weights whose shares one job adds up.
const SUMMED: usize = 1 << 12;
/// The most rows of a large gradient that one job sums.
const GRADIENT_ROWS: usize = 96;

pub fn forward(input: &dyn Source, weight: &Maps, sink: Sink<'_>) -> (Draft, Vec<Part>) {
    let ([images, height, width, inputs], outputs) = (input.shape(), weight.shape()[0]);
    let (shape, mut room) = ([images, height, width, outputs], None);
    let weights = Panels::of(Matrix::dense(weight.values(), inputs), true, &mut room);
    let mut output = Draft::empty(shape);
    let tiles = Tile::all(images * height * width, inputs + outputs, LEAST_PIXELS);
    let parts = in_parallel(Tile::cut(&tiles, output.values_mut(), outputs), |(tile, output)| {
        weights.multiply(tile.read(input, &mut None), output, false);
        tile.drain(shape, output, sink)
    });
    (output, flat(parts))
}

pub fn backward(pass: Backward<'_>) -> Gradients {
    let ([outputs, _, _, inputs], mut room) = (pass.weight.shape(), None);
    let weights = Panels::of(Matrix::dense(pass.weight.values(), inputs), false, &mut room);
    let (mut input, mut weight) =
        (Draft::empty(pass.input.shape()), Draft::empty(pass.weight.shape()));
    let [images, height, width, _] = input.shape();
    let tiles = Tile::all(images * height * width, 2 * (inputs + outputs), LEAST_PIXELS);
    let jobs = Tile::cut(&tiles, input.values_mut(), inputs);
    let step = Step { pass, weights, inputs, outputs };
    let parts = if inputs * outputs <= FEW_WEIGHTS {
        step.with_few_weights(jobs, weight.values_mut())
    } else {
        step.with_many_weights(jobs, weight.values_mut())
    };
    Gradients { input: input.finish(), weight: weight.finish(), parts }
}

/// A tile, and its part of the input's gradient.
type Job<'a> = (Tile, &'a mut [f32]);

struct Step<'a> {
    pass: Backward<'a>,
    weights: Panels<'a>,
    inputs: usize,
    outputs: usize,
}

impl Step<'_> {
    /// Makes a tile's input gradient, and gives `weigh` its output gradient and its input.
    fn tile<T>(
        &self,
        (tile, of_input): &mut Job<'_>,
        weigh: impl FnOnce(Matrix<'_>, Matrix<'_>) -> T,
    ) -> (Vec<Part>, T) {
        let (Backward { input, gradient, sink, .. }, mut rooms) = (self.pass, (None, None));
        let gradient = tile.read(gradient, &mut rooms.0);
        self.weights.multiply(gradient, of_input, false);
        let parts = tile.drain(input.shape(), of_input, sink);
        (parts, weigh(gradient, tile.read(input, &mut rooms.1)))
    }

    /// Each share of the tiles sums a gradient of its own.
    fn with_few_weights(&self, mut jobs: Vec<Job<'_>>, of_weight: &mut [f32]) -> Vec<Part> {
        // One side has to be transposed, and the narrower one costs less.
        let is_turned = self.inputs < self.outputs;
        let (width, share) = (self.inputs.max(self.outputs), jobs.len().div_ceil(SHARES));
        let mut room = Draft::scratch(jobs.len().div_ceil(share) * of_weight.len());
        let sums = room.values_mut().chunks_mut(of_weight.len());
        let parts = in_parallel(jobs.chunks_mut(share).zip(sums), |(jobs, sum)| {
            flat(jobs.iter_mut().enumerate().map(|(number, job)| {
                let weigh = |gradient: Matrix<'_>, input: Matrix<'_>| {
                    let step = spread_out(input.rows);
                    let (narrow, wide) =
                        if is_turned { (input, gradient) } else { (gradient, input) };
                    let mut room = Scratch::new(narrow.columns * step);
                    multiply(transposed(narrow, &mut room), wide, sum, width, number > 0);
                };
                self.tile(job, weigh).0
            }))
        });
        let (total, others) = room.values_mut().split_at_mut(of_weight.len());
        in_parallel(total.chunks_mut(SUMMED).zip((0..).step_by(SUMMED)), |(total, first)| {
            for sum in others.chunks(self.inputs * self.outputs) {
                total.iter_mut().zip(&sum[first..]).for_each(|(total, sum)| *total += sum);
            }
        });
        if is_turned {
            transpose(Matrix::dense(total, width), of_weight, self.inputs);
        } else {
            of_weight.copy_from_slice(total);
        }
        flat(parts)
    }

    /// The tiles leave their factors behind, and then the gradient's rows are shared out.
    fn with_many_weights(&self, jobs: Vec<Job<'_>>, of_weight: &mut [f32]) -> Vec<Part> {
        let (inputs, outputs, pixels) = (self.inputs, self.outputs, jobs[0].0.0.len());
        let (left, right) = (outputs * padded(pixels), pixels * padded(inputs));
        let mut room = Draft::scratch(jobs.len() * (left + right));
        let rooms = room.values_mut().chunks_mut(left + right).map(|it| it.split_at_mut(left));
        let staged = in_parallel(jobs.into_iter().zip(rooms), |(mut job, (left, right))| {
            self.tile(&mut job, |gradient, input| {
                let right = &mut right[..input.rows * padded(inputs)];
                (transposed(gradient, left), Panels::pack(input, right))
            })
        });
        let rows = outputs.div_ceil(outputs.div_ceil(GRADIENT_ROWS).next_multiple_of(SHARES / 2));
        in_parallel(of_weight.chunks_mut(rows * inputs).zip(0..), |(sum, share)| {
            for (number, (_, (gradient, input))) in staged.iter().enumerate() {
                input.multiply(gradient.rows(share * rows, rows), sum, number > 0);
            }
        });
        flat(staged.into_iter().map(|(parts, _)| parts))
    }
}

/// The transpose, in rows that fill `values`.
fn transposed<'a>(matrix: Matrix<'_>, values: &'a mut [f32]) -> Matrix<'a> {
    let step = values.len() / matrix.columns;
    transpose(matrix, values, step);
    Matrix { values, rows: matrix.columns, columns: matrix.rows, step }
}

//! A kernel's weights in the order that the loops use them.
//!
//! A group of G channels takes G turns. In each, a lane weighs the source's channel in that same
//! lane, and then its sum moves on to the neighbouring lane. So every sum meets each channel of its
//! group once, for one shuffle a turn.

use crate::bridge::{Draft, Maps, Shape, in_parallel};
use crate::lanes::{LANES, Lanes};

/// About this many blocks of weights make a job.
const JOB: usize = 1 << 10;

/// `[block][turn][row][column]`, for the blocks of the result.
pub struct Taps {
    values: Vec<Lanes>,
    order: Order,
}

#[derive(Clone, Copy)]
struct Order {
    /// The kernel's: outputs, rows, columns and the channels of a group.
    shape: Shape,
    /// Whether the taps lead from the outputs back to the inputs.
    is_turned: bool,
}

impl Order {
    fn per_block(self) -> usize {
        self.shape[1..].iter().product()
    }

    /// The blocks that only each other's groups reach into.
    fn span(self) -> usize {
        self.shape[3].div_ceil(LANES)
    }

    /// For each tap of a span of blocks, where each lane's weight lies among those of the span.
    fn places(self) -> Vec<[usize; LANES]> {
        let [_, side, _, group] = self.shape;
        let (area, ring) = (side * side, group.min(LANES));
        let place = |number: usize, lane: usize| {
            let (block, turn, tap) = (number / area / group, number / area % group, number % area);
            let source = turn / LANES * LANES + lane;
            let result = block * LANES + lane / ring * ring + (lane + 1 + turn) % ring;
            let (output, tap, input) = if self.is_turned {
                (source, area - 1 - tap, result)
            } else {
                (result, tap, source)
            };
            (output * area + tap) * group + input % group
        };
        let taps = 0..self.span() * self.per_block();
        taps.map(|number| std::array::from_fn(|lane| place(number, lane))).collect()
    }
}

impl Taps {
    pub fn of(weight: &Maps, is_turned: bool) -> Self {
        let order = Order { shape: weight.shape(), is_turned };
        let mut values = vec![Lanes::ZERO; weight.shape()[0].div_ceil(LANES) * order.per_block()];
        let places = order.places();
        let (span, job) = (places.len(), JOB.next_multiple_of(places.len()));
        in_parallel(
            values.chunks_mut(job).zip(weight.values().chunks(job * LANES)),
            |(taps, weights)| {
                for (taps, weights) in taps.chunks_mut(span).zip(weights.chunks(span * LANES)) {
                    for (tap, places) in taps.iter_mut().zip(&places) {
                        *tap = Lanes::from_fn(|lane| {
                            weights.get(places[lane]).copied().unwrap_or(0.0)
                        });
                    }
                }
            },
        );
        Self { values, order }
    }

    pub fn all(&self) -> &[Lanes] {
        &self.values
    }

    /// Where a block's taps are.
    pub fn of_block(&self, block: usize) -> std::ops::Range<usize> {
        block * self.order.per_block()..(block + 1) * self.order.per_block()
    }

    /// The total of sums that are laid out as the taps are, as a kernel.
    pub fn gradient(&self, sums: &[Vec<Lanes>]) -> Maps {
        let (mut gradient, places) = (Draft::empty(self.order.shape), self.order.places());
        let (span, job) = (places.len(), JOB.next_multiple_of(places.len()));
        in_parallel(gradient.values_mut().chunks_mut(job * LANES).zip(0..), |(weights, number)| {
            for (weights, first) in
                weights.chunks_mut(span * LANES).zip((number * job..).step_by(span))
            {
                for (places, tap) in places.iter().zip(first..) {
                    let total = sums.iter().fold(Lanes::ZERO, |total, sums| total + sums[tap]);
                    for (&place, value) in places.iter().zip(total.0) {
                        if let Some(weight) = weights.get_mut(place) {
                            *weight = value;
                        }
                    }
                }
            }
        });
        gradient.finish()
    }
}

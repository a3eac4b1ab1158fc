//! The convolution of each channel by itself, and its two gradients.

mod plane;
mod taps;

use tch::Tensor;

use self::plane::{LANES, Lanes, Source};
use self::taps::{Band, correlate, weigh};
use crate::bridge::{Maps, differentiable, in_parallel, values};

/// A band's input is to stay in the second-level cache while each block of channels visits it.
const BAND_VALUES: usize = 1 << 16;
const LEAST_BAND_ROWS: usize = 6;

/// The geometry of a depthwise convolution with a square kernel.
#[derive(Debug, Clone, Copy)]
pub struct Depthwise {
    side: usize,
    stride: usize,
    /// The zeros before and after the rows, and before and after the columns.
    margins: [[usize; 2]; 2],
}

impl Depthwise {
    /// `None` for a side or a stride that has no kernel.
    pub fn new(side: usize, stride: usize, margins: [[usize; 2]; 2]) -> Option<Self> {
        let fits = matches!((side, stride), (3 | 5, 1 | 2) | (7, 1))
            && margins.as_flattened().iter().all(|&it| it < side);
        fits.then_some(Self { side, stride, margins })
    }

    /// Convolves N×C×H×W maps with a C×1×K×K kernel.
    pub fn convolve(self, maps: &Tensor, weight: &Tensor) -> Tensor {
        let (input, taps) = (Maps::of(maps), self.taps(weight));
        let [images, height, width, channels] = input.shape;
        let output = |size: usize, [before, after]: [usize; 2]| {
            (size + before + after - self.side) / self.stride + 1
        };
        let shape =
            [images, output(height, self.margins[0]), output(width, self.margins[1]), channels];
        let output = self.filter(self.source(&input), self.stride, &taps, shape);

        let wanted = [maps.requires_grad(), weight.requires_grad()];
        differentiable(output, &[maps, weight], move |gradient| {
            let gradient = Maps::of(gradient);
            let of_input = wanted[0].then(|| {
                // The same convolution, of the gradient with zeros between its pixels, by the turned kernel.
                let turned: Vec<_> = taps
                    .chunks(self.side * self.side)
                    .flat_map(|block| block.iter().rev())
                    .copied()
                    .collect();
                let source = Source::new(
                    &gradient,
                    self.margins.map(|[before, _]| self.side - 1 - before),
                    self.stride,
                );
                self.filter(source, 1, &turned, input.shape)
            });
            vec![of_input, wanted[1].then(|| self.weight_gradient(&input, &gradient))]
        })
    }

    fn source(self, maps: &Maps) -> Source<'_> {
        Source::new(maps, self.margins.map(|[before, _]| before), 1)
    }

    /// The kernel as `taps[block of channels][row][column]`.
    fn taps(self, weight: &Tensor) -> Vec<Lanes> {
        let (values, area) = (values(weight), self.side * self.side);
        let mut taps = vec![Lanes::default(); (values.len() / area).div_ceil(LANES) * area];
        for (channel, kernel) in values.chunks(area).enumerate() {
            for (tap, &value) in taps[channel / LANES * area..].iter_mut().zip(kernel) {
                tap.0[channel % LANES] = value;
            }
        }
        taps
    }

    /// The output cut into bands of rows, in the order of its memory.
    fn bands(
        self,
        stride: usize,
        [images, height, width, channels]: [usize; 4],
    ) -> impl Iterator<Item = Band> {
        let most = (BAND_VALUES / (width * channels * stride * stride)).max(LEAST_BAND_ROWS);
        let (rows, side) = (height.div_ceil(height.div_ceil(most)), self.side);
        let band = move |image, top| Band {
            image,
            top,
            rows: rows.min(height - top),
            width,
            side,
            stride,
        };
        (0..images)
            .flat_map(move |image| (0..height).step_by(rows).map(move |top| band(image, top)))
    }

    fn filter(
        self,
        source: Source<'_>,
        stride: usize,
        taps: &[Lanes],
        shape: [usize; 4],
    ) -> Tensor {
        let mut output = Maps::empty(shape);
        let mut rest = output.values_mut();
        let jobs = self.bands(stride, shape).filter_map(|band| {
            Some((band, rest.split_off_mut(..band.rows * band.width * shape[3])?))
        });
        in_parallel(jobs, |(band, output)| correlate(output, source, band, taps));
        output.into_tensor()
    }

    fn weight_gradient(self, input: &Maps, gradient: &Maps) -> Tensor {
        let (source, outgoing) = (self.source(input), Source::new(gradient, [0, 0], 1));
        let sums = in_parallel(self.bands(self.stride, gradient.shape), |band| {
            weigh(source, outgoing, band)
        });
        let mut totals = vec![[0.0_f64; LANES]; sums[0].len()];
        for (total, sum) in sums.iter().flat_map(|sums| sums.iter().enumerate()) {
            totals[total].iter_mut().zip(sum.0).for_each(|(total, sum)| *total += f64::from(sum));
        }
        let (channels, area) = (input.channels(), self.side * self.side);
        let value =
            |at: usize| totals[at / area / LANES * area + at % area][at / area % LANES] as f32;
        let values: Vec<_> = (0..channels * area).map(value).collect();
        Tensor::from_slice(&values).view([channels as i64, 1, self.side as i64, self.side as i64])
    }
}

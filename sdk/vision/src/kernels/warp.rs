//! Geometric stages: where each pixel of a new image lies in the one before it.
//!
//! A chain of stages is followed backward, a row of points at a time. Each stage applies its own
//! border rule to the points, so fusing keeps every border and fill.

use serde::{Deserialize, Serialize};

use super::{bound, lerp, nearest, vectorized};
use crate::Size;

/// What a step sees past the image's edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Border {
    /// The image mirrored about its edge pixels.
    Reflect,
    /// The nearest edge pixel.
    Replicate,
    /// One value in every channel.
    Fill(u8),
}

/// A function from the pixel centres of a stage's output to places in its input.
#[derive(Debug)]
pub(crate) enum Map {
    /// The rows of a 2×3 matrix on `[x, y, 1]`.
    Affine([[f64; 3]; 2]),
    /// A radial factor 1 + k·r² + k·r⁴, with r in widths and heights from the centre.
    Radial(f32),
    /// The place of every column, and of every row.
    Axes([Vec<f32>; 2]),
    /// The `[x, y]` offsets of a square grid of points, linear on the two triangles of each cell.
    Mesh {
        points: usize,
        offsets: Vec<[f32; 2]>,
    },
    /// The x and y offsets of every pixel. It is defined on whole pixels, so it ends its chain.
    Field([Vec<f32>; 2]),
}

impl Map {
    pub fn shift(left: isize, top: isize) -> Self {
        Self::Affine([[1.0, 0.0, left as f64], [0.0, 1.0, top as f64]])
    }

    /// OpenCV's convention: the outer edges of both images coincide.
    pub fn resize(from: Size, to: Size) -> Self {
        let x = from.width as f64 / to.width as f64;
        let y = from.height as f64 / to.height as f64;
        Self::Affine([[x, 0.0, (x - 1.0) / 2.0], [0.0, y, (y - 1.0) / 2.0]])
    }

    /// Turns counter-clockwise and scales about the centre, then shifts by `[x, y]` pixels.
    pub fn similarity(size: Size, degrees: f64, scale: f64, shift: [f64; 2]) -> Self {
        let (sin, cos) = libm::sincos(degrees.to_radians());
        let (sin, cos) = (sin / scale, cos / scale);
        let centre = [size.width, size.height].map(|side| (side as f64 - 1.0) / 2.0);
        let (x, y) = (centre[0] + shift[0], centre[1] + shift[1]);
        Self::Affine([
            [cos, -sin, centre[0] - cos * x + sin * y],
            [sin, cos, centre[1] - sin * x - cos * y],
        ])
    }
}

/// One geometric step.
#[derive(Debug)]
pub(crate) struct Stage {
    pub map: Map,
    pub border: Border,
    pub input: Size,
}

impl Stage {
    /// Whether it leads from whole pixels to whole pixels.
    pub fn only_moves(&self) -> bool {
        matches!(self.map, Map::Affine(rows) if rows.as_flattened().iter().all(|v| v.fract() == 0.0))
    }
}

/// A row of points. Each one's value is `image(x, y) × gain + fill`.
#[derive(Debug, Default)]
pub(crate) struct Points {
    pub xs: Vec<f32>,
    pub ys: Vec<f32>,
    pub gains: Vec<f32>,
    pub fills: Vec<f32>,
}

vectorized! {
    /// Follows a row of the last stage's output back to points inside the first stage's input.
    pub(crate) fn trace(stages: &[Stage], row: usize, width: usize, points: &mut Points) {
        points.start(row, width);
        for stage in stages.iter().rev() {
            let Points { xs, ys, gains, fills } = points;
            let size = stage.input;
            match &stage.map {
                Map::Affine(rows) => affine(xs, ys, rows),
                Map::Radial(strength) => radial(xs, ys, size, *strength),
                Map::Axes([columns, rows]) => {
                    look_up(xs, columns);
                    look_up(ys, rows);
                }
                Map::Mesh { points, offsets } => mesh(xs, ys, size, *points, offsets),
                Map::Field([right, down]) => {
                    super::accumulate(xs, &right[row * width..], 1.0);
                    super::accumulate(ys, &down[row * width..], 1.0);
                }
            }
            for (places, length) in [(xs, size.width), (ys, size.height)] {
                let last = (length - 1) as f32;
                match stage.border {
                    Border::Reflect => mirror(places, last),
                    Border::Replicate => {}
                    Border::Fill(value) => fade(places, last, f32::from(value), gains, fills),
                }
                for place in places {
                    *place = bound(*place, 0.0, last);
                }
            }
        }
    }
}

impl Points {
    #[inline]
    fn start(&mut self, row: usize, width: usize) {
        self.xs.clear();
        self.xs.extend((0..width as i32).map(|x| x as f32));
        for (values, start) in [
            (&mut self.ys, row as f32),
            (&mut self.gains, 1.0),
            (&mut self.fills, 0.0),
        ] {
            values.clear();
            values.resize(width, start);
        }
    }
}

#[inline]
fn affine(xs: &mut [f32], ys: &mut [f32], rows: &[[f64; 3]; 2]) {
    let [across, down] = rows.map(|row| row.map(|entry| entry as f32));
    for (x, y) in xs.iter_mut().zip(ys) {
        (*x, *y) = (
            across[0] * *x + across[1] * *y + across[2],
            down[0] * *x + down[1] * *y + down[2],
        );
    }
}

#[inline]
fn radial(xs: &mut [f32], ys: &mut [f32], size: Size, strength: f32) {
    let (width, height) = (size.width as f32, size.height as f32);
    let (per_width, per_height) = (1.0 / width, 1.0 / height);
    for (x, y) in xs.iter_mut().zip(ys) {
        let (across, down) = (*x * per_width - 0.5, *y * per_height - 0.5);
        let square = across * across + down * down;
        let growth = strength * square * (1.0 + square);
        *x += across * growth * width;
        *y += down * growth * height;
    }
}

/// The index at or before a place that is not negative, and the share of the way to the next.
#[inline]
pub(super) fn split(place: f32) -> (u32, f32) {
    let index = nearest(place - 0.5);
    (index as u32, place - index as f32)
}

#[inline]
fn look_up(places: &mut [f32], table: &[f32]) {
    let Some(last) = table.len().checked_sub(1) else {
        return;
    };
    for place in places {
        let (index, share) = split(*place);
        let index = index as usize;
        *place = lerp(table[index.min(last)], table[(index + 1).min(last)], share);
    }
}

#[inline]
fn mesh(xs: &mut [f32], ys: &mut [f32], size: Size, points: usize, offsets: &[[f32; 2]]) {
    let cells_per_pixel = |length: usize| (points - 1) as f32 / (length - 1).max(1) as f32;
    let (per_column, per_row) = (cells_per_pixel(size.width), cells_per_pixel(size.height));
    let cell = |place: f32| {
        let index = (split(place).0 as usize).min(points - 2);
        (index, place - index as i32 as f32)
    };
    for (x, y) in xs.iter_mut().zip(ys) {
        let ((column, across), (row, down)) = (cell(*x * per_column), cell(*y * per_row));
        let corner = row * points + column;
        let (turn, long, short) = if across > down {
            (1, across, down)
        } else {
            (points, down, across)
        };
        let (first, middle, last) = (
            offsets[corner],
            offsets[corner + turn],
            offsets[corner + points + 1],
        );
        let offset = |axis: usize| {
            lerp(first[axis], middle[axis], long) + (last[axis] - middle[axis]) * short
        };
        *x += offset(0);
        *y += offset(1);
    }
}

#[inline]
fn mirror(places: &mut [f32], last: f32) {
    let period = (2.0 * last).max(1.0);
    let frequency = 1.0 / period;
    for place in places {
        *place = (*place - period * nearest(*place * frequency) as f32).abs();
    }
}

/// Blends toward the fill over the one pixel past each edge, as bilinear sampling would.
#[inline]
fn fade(places: &[f32], last: f32, value: f32, gains: &mut [f32], fills: &mut [f32]) {
    for ((&place, gain), fill) in places.iter().zip(gains).zip(fills) {
        let lost = *gain * bound((place - bound(place, 0.0, last)).abs(), 0.0, 1.0);
        *gain -= lost;
        *fill += lost * value;
    }
}

//! Lays matrices out as the product reads them fastest.

use fearless_simd::prelude::*;

use crate::bridge::{Draft, Matrix, in_parallel, multiply};
use crate::lanes::{LANES, Lanes, Vector, store};
use crate::width::vectorized;

/// The columns whose sums the product keeps in registers.
const PANEL: usize = 64;
/// The most terms of one product, so that its left-hand side stays in the cache for all panels.
const DEPTH: usize = 512;

/// The right-hand side of a product, in narrow panels that each lie in one piece.
#[derive(Clone, Copy)]
pub struct Panels<'a> {
    values: &'a [f32],
    rows: usize,
    columns: usize,
}

/// The values that [`Panels`] need for each row.
pub fn padded(columns: usize) -> usize {
    columns.next_multiple_of(LANES)
}

impl<'a> Panels<'a> {
    /// Packs a matrix into `values`, on this thread.
    pub fn pack(matrix: Matrix<'_>, values: &'a mut [f32]) -> Self {
        for (panel, number) in values.chunks_mut(matrix.rows * PANEL).zip(0..) {
            copy(matrix.columns(number * PANEL, PANEL), panel);
        }
        Self { values, rows: matrix.rows, columns: matrix.columns }
    }

    /// Packs a matrix or its transpose into `room`, on all threads.
    pub fn of(matrix: Matrix<'_>, transposed: bool, room: &'a mut Option<Draft>) -> Self {
        let [rows, columns] =
            if transposed { [matrix.columns, matrix.rows] } else { [matrix.rows, matrix.columns] };
        let values = room.insert(Draft::scratch(rows * padded(columns))).values_mut();
        in_parallel(values.chunks_mut(rows * PANEL).zip(0..), |(panel, number)| {
            if transposed {
                transpose(matrix.rows(number * PANEL, PANEL), panel, panel.len() / rows);
            } else {
                copy(matrix.columns(number * PANEL, PANEL), panel);
            }
        });
        Self { values, rows, columns }
    }

    /// Writes `left × self` to dense rows, or adds it to them.
    pub fn multiply(self, left: Matrix<'_>, product: &mut [f32], adds: bool) {
        let Self { values, rows, columns } = self;
        let depth = rows.div_ceil(rows.div_ceil(DEPTH));
        for top in (0..rows).step_by(depth) {
            for (values, first) in values.chunks(rows * PANEL).zip((0..).step_by(PANEL)) {
                let (width, step) = (PANEL.min(columns - first), values.len() / rows);
                let panel = Matrix { values, rows, columns: width, step }.rows(top, depth);
                multiply(
                    left.columns(top, depth),
                    panel,
                    &mut product[first..],
                    columns,
                    adds || top > 0,
                );
            }
        }
    }
}

fn copy(matrix: Matrix<'_>, panel: &mut [f32]) {
    vectorized!(|simd| {
        for (row, number) in panel.chunks_exact_mut(padded(matrix.columns)).zip(0..) {
            let values = &matrix.values[number * matrix.step..];
            for (block, first) in row.as_chunks_mut().0.iter_mut().zip((0..).step_by(LANES)) {
                Lanes::load(&values[first..]).vector(simd).store_array(block);
            }
        }
    });
}

/// Writes a matrix's columns as rows that lie `step` apart.
pub fn transpose(matrix: Matrix<'_>, turned: &mut [f32], step: usize) {
    vectorized!(|simd| {
        for top in (0..matrix.rows).step_by(LANES) {
            let rows = LANES.min(matrix.rows - top);
            for left in (0..matrix.columns).step_by(LANES) {
                let (values, columns) =
                    (&matrix.values[top * matrix.step + left..], matrix.columns - left);
                let turned = &mut turned[left * step + top..];
                // Constant sizes keep the usual square in registers.
                if rows == LANES && columns >= LANES {
                    turn(
                        simd,
                        Matrix { values, rows: LANES, columns: LANES, ..matrix },
                        turned,
                        step,
                    );
                } else {
                    turn(
                        simd,
                        Matrix { values, rows, columns: columns.min(LANES), ..matrix },
                        turned,
                        step,
                    );
                }
            }
        }
    });
}

/// Transposes up to a square of blocks, by four perfect shuffles.
#[inline(always)]
fn turn<S: Simd>(simd: S, square: Matrix<'_>, turned: &mut [f32], step: usize) {
    let mut lines = [Vector::splat(simd, 0.0); LANES];
    for (row, line) in lines.iter_mut().enumerate().take(square.rows) {
        let values = &square.values[row * square.step..];
        let is_whole = square.columns == LANES;
        *line = if is_whole {
            Vector::from_slice(simd, &values[..LANES])
        } else {
            Lanes::load(values).vector(simd)
        };
    }
    let lines = shuffled(shuffled(shuffled(shuffled(lines))));
    for (column, line) in lines.iter().enumerate().take(square.columns) {
        store(*line, &mut turned[column * step..], square.rows);
    }
}

#[inline(always)]
fn shuffled<S: Simd>(lines: [Vector<S>; LANES]) -> [Vector<S>; LANES] {
    let mut mixed = lines;
    for line in 0..LANES / 2 {
        (mixed[2 * line], mixed[2 * line + 1]) = lines[line].interleave(lines[line + LANES / 2]);
    }
    mixed
}

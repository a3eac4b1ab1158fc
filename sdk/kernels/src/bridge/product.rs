//! oneDNN's matrix product for one thread, which libtorch compiles for each shape that it meets.
//!
//! Each sum runs in the order of its terms, with fused multiply-adds, on vectors of any width.
#![allow(unsafe_code)]

// The signature is that of shim.cpp.
unsafe extern "C" {
    fn host_kernels_multiply(
        rows: usize,
        columns: usize,
        depth: usize,
        a: *const f32,
        a_step: usize,
        b: *const f32,
        b_step: usize,
        c: *mut f32,
        c_step: usize,
        adds: bool,
    ) -> bool;
}

/// Rows that start `step` values apart.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub values: &'a [f32],
    pub rows: usize,
    pub columns: usize,
    pub step: usize,
}

impl<'a> Matrix<'a> {
    /// Rows with nothing between them.
    pub fn dense(values: &'a [f32], columns: usize) -> Self {
        Self { values, rows: values.len() / columns, columns, step: columns }
    }

    /// Up to `most` rows from `first` on.
    pub fn rows(self, first: usize, most: usize) -> Self {
        Self {
            values: &self.values[first * self.step..],
            rows: most.min(self.rows - first),
            ..self
        }
    }

    /// Up to `most` columns from `first` on.
    pub fn columns(self, first: usize, most: usize) -> Self {
        Self { values: &self.values[first..], columns: most.min(self.columns - first), ..self }
    }

    fn is_whole(self) -> bool {
        let Self { values, rows, columns, step } = self;
        let reach = || (rows - 1).saturating_mul(step).saturating_add(columns);
        rows > 0 && (1..=step).contains(&columns) && reach() <= values.len()
    }
}

/// Writes `a × b` to rows that are `step` apart, or adds it to them.
pub fn multiply(a: Matrix<'_>, b: Matrix<'_>, product: &mut [f32], step: usize, adds: bool) {
    let (rows, columns, depth) = (a.rows, b.columns, b.rows);
    let written = Matrix { values: product, rows, columns, step };
    assert!(a.columns == depth && [a, b, written].iter().all(|it| it.is_whole()), "unfit matrices");
    let (left, right, product) = (a.values.as_ptr(), b.values.as_ptr(), product.as_mut_ptr());
    // SAFETY: all three lie within their slices, and the borrows keep the product apart.
    let succeeded = unsafe {
        host_kernels_multiply(
            rows, columns, depth, left, a.step, right, b.step, product, step, adds,
        )
    };
    assert!(succeeded, "oneDNN refused a matrix product");
}

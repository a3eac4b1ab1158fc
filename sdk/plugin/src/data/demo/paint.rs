//! Pictures for generated data.

use host_random::Seed;
use host_vision::{Image, Size};

/// The picture whose red, green and blue at each point of the unit square are `colour(x, y)`.
pub fn paint(size: Size, colour: impl Fn(f32, f32) -> [f32; 3]) -> Image {
    let pixel = |pixel: usize| {
        let (column, row) = ((pixel % size.width) as f32 + 0.5, (pixel / size.width) as f32 + 0.5);
        colour(column / size.width as f32, row / size.height as f32).map(|value| value as u8)
    };
    Image::new(size, 3, (0..size.area()).flat_map(pixel).collect())
}

/// Smooth random hills, which make each picture unlike the others.
#[derive(Debug, Clone)]
pub struct Hills(Vec<f32>);

impl Hills {
    const CELLS: usize = 12;

    /// A landscape of its own for each seed.
    pub fn new(seed: Seed) -> Self {
        let mut draws = seed.with("hills").draws();
        Self((0..(Self::CELLS + 1).pow(2)).map(|_| draws.uniform(-1.0, 1.0) as f32).collect())
    }

    /// The height, from -1 to 1, at a point of the unit square.
    pub fn at(&self, x: f32, y: f32) -> f32 {
        let cell = |at: f32| {
            let at = at.clamp(0.0, 0.999) * Self::CELLS as f32;
            (at as usize, at.fract())
        };
        let ((column, across), (row, down)) = (cell(x), cell(y));
        let between = |from: f32, to: f32, share: f32| from + (to - from) * share;
        let along = |row: usize| {
            let corners = &self.0[row * (Self::CELLS + 1) + column..];
            between(corners[0], corners[1], across)
        };
        between(along(row), along(row + 1), down)
    }
}

//! Cuts channels-last values into jobs, and those into rows that are long enough to vectorize well.

/// At least this many values make a row, which is a whole number of pixels and of vectors.
const ROW: usize = 256;
const LANES: usize = 16;
/// About this many values make a job.
const JOB: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Sweep {
    channels: usize,
    /// The values in a row. Only the last may be shorter.
    pub row: usize,
    /// The values in a job.
    pub job: usize,
}

impl Sweep {
    pub fn new(channels: usize) -> Self {
        let fits = |row: &usize| *row >= ROW && row.is_multiple_of(LANES);
        let row = (1..=ROW).map(|pixels| pixels * channels).find(fits).unwrap_or(channels);
        Self { channels, row, job: JOB.div_ceil(row) * row }
    }

    /// One value for each channel, repeated to fill a row.
    pub fn spread(self, per_channel: impl IntoIterator<Item = f32>) -> Vec<f32> {
        per_channel.into_iter().collect::<Vec<_>>().repeat(self.row / self.channels)
    }

    /// The total of each channel over some rows of sums.
    pub fn totals<'a>(self, rows: impl IntoIterator<Item = &'a Vec<f32>>) -> Vec<f64> {
        let mut totals = vec![0.0; self.channels];
        for pixel in rows.into_iter().flat_map(|row| row.chunks_exact(self.channels)) {
            for (total, &sum) in totals.iter_mut().zip(pixel) {
                *total += f64::from(sum);
            }
        }
        totals
    }
}

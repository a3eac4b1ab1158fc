//! Runs a network over rows, under test-time views.

use host_random::Seed;
use host_tables::Matrix;
use host_vision::{Pipeline, View};

use super::prefetch::{Workspace, prefetch};
use crate::data::{Pictures, Sample};
use crate::events::Meter;
use crate::{Failure, Result};

pub struct Viewer<'a> {
    pub pictures: &'a Pictures,
    pub pipeline: Pipeline,
    pub views: &'a [View],
    /// For a pipeline that has random steps.
    pub seed: Seed,
    pub batch: usize,
    pub threads: usize,
    pub meter: &'a Meter,
}

impl Viewer<'_> {
    /// What `infer` makes of the samples' pixels, as `outputs[view][output]`.
    pub fn run(
        &self,
        samples: &[Sample],
        infer: impl Fn(&[u8]) -> Result<Vec<Matrix>>,
    ) -> Result<Vec<Vec<Matrix>>> {
        let mut pieces = vec![Vec::new(); self.views.len()];
        let batches: Vec<_> = samples.chunks(self.batch).collect();
        prefetch(
            &batches,
            self.threads,
            |batch, workspace| self.pixels(batch, workspace),
            |batch, views| {
                for (pieces, pixels) in pieces.iter_mut().zip(views) {
                    pieces.push(infer(&pixels)?);
                    self.meter.advance(batch.len());
                }
                Ok::<_, Failure>(())
            },
        )?;
        let join = |batches: Vec<Vec<Matrix>>| {
            let output = |output| Matrix::stack(batches.iter().map(|batch| &batch[output]));
            (0..batches[0].len()).map(output).collect()
        };
        Ok(pieces.into_iter().map(join).collect())
    }

    /// The batch under each view.
    fn pixels(&self, samples: &[Sample], workspace: &mut Workspace) -> Result<Vec<Vec<u8>>> {
        let mut batches = vec![Vec::new(); self.views.len()];
        for &sample in samples {
            let image = self.pictures.get(sample, &mut workspace.prepare)?;
            let seed = self.pictures.seed_of(sample, self.seed);
            let image = self.pipeline.apply(&image, seed, &mut workspace.pipeline);
            for (pixels, view) in batches.iter_mut().zip(self.views) {
                pixels.extend_from_slice(view.apply(image, &mut workspace.view).pixels());
            }
        }
        Ok(batches)
    }
}

//! A checked list of steps.

use host_random::Seed;

use crate::canvas::Canvas;
use crate::{Buffers, Image, Size, Step};

/// Steps that are ready to apply, from any thread.
#[derive(Debug, Clone, PartialEq)]
pub struct Pipeline {
    steps: Vec<Step>,
    model_size: Size,
}

impl Pipeline {
    /// Checks every step. One that leaves out its `size` takes `model_size`.
    pub fn new(steps: &[Step], model_size: Size) -> Result<Self, String> {
        model_size.check()?;
        Step::check_all(steps, "step")?;
        Ok(Self { steps: steps.to_vec(), model_size })
    }

    /// Whether the seed can change the output.
    pub fn is_random(&self) -> bool {
        self.steps.iter().any(Step::is_random)
    }

    /// The output's size, if it is the same for every input and every draw.
    pub fn output_size(&self) -> Option<Size> {
        self.output_size_from(None)
    }

    /// The output's size, if it is the same for every draw on inputs of this size (`None`: any).
    pub fn output_size_from(&self, input: Option<Size>) -> Option<Size> {
        self.steps.iter().fold(input, |size, step| step.output_size(size, self.model_size))
    }

    /// Applies the steps in order. Each draws from its own branch of the seed, by its place.
    pub fn apply<'a>(&self, image: &'a Image, seed: Seed, buffers: &'a mut Buffers) -> &'a Image {
        let mut canvas = Canvas::new(image, self.model_size, buffers);
        for (step, place) in self.steps.iter().zip(0..) {
            step.apply(&mut canvas, &mut seed.at(place).draws());
        }
        canvas.finish()
    }
}

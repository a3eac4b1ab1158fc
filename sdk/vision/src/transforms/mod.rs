//! What each step draws and does.

use host_random::Draws;

use crate::Size;
use crate::canvas::Canvas;
use crate::parameters::Parameters;

pub(crate) mod blur;
pub(crate) mod color;
pub(crate) mod crops;
pub(crate) mod framing;
pub(crate) mod holes;
pub(crate) mod moves;
pub(crate) mod noise;
pub(crate) mod resizes;
pub(crate) mod warps;

/// A step's behaviour once its `p` has let it through.
pub(crate) trait Transform: Parameters {
    fn apply(&self, canvas: &mut Canvas, draws: &mut Draws);

    /// Whether the draws can change the output.
    fn is_random(&self) -> bool;

    /// The output's size, if every draw gives the same. An unknown `input` is `None`.
    fn output_size(&self, input: Option<Size>, _model: Size) -> Option<Size> {
        input
    }

    /// Refuses what the fields' limits cannot express.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }
}

/// The [`Transform`] methods of a step that always ends at its `size`, or else at the model's.
macro_rules! ends_at_size {
    () => {
        fn output_size(&self, _: Option<Size>, model: Size) -> Option<Size> {
            Some(self.size.unwrap_or(model))
        }

        fn check(&self) -> Result<(), String> {
            self.size.iter().try_for_each(Size::check)
        }
    };
}
use ends_at_size;

//! What goes into a convolution's backward pass, and what comes out.

use crate::bridge::Maps;
use crate::region::{Part, Sink, Source};

#[derive(Clone, Copy)]
pub struct Backward<'a> {
    pub input: &'a dyn Source,
    pub weight: &'a Maps,
    /// The gradient of the output.
    pub gradient: &'a dyn Source,
    /// Sees the gradient of the input.
    pub sink: Sink<'a>,
}

pub struct Gradients {
    pub input: Maps,
    pub weight: Maps,
    pub parts: Vec<Part>,
}

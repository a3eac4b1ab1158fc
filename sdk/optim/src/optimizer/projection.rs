//! AdamP's test for a weight whose scale the loss ignores, as it does before a norm layer.
//!
//! The gradient of such a weight is at right angles to it. The test is made for each output
//! channel's row and, failing that, for the whole weight. Its outcome stays in tensors, so that
//! the host need not wait for the device.

use tch::Tensor;

/// What AdamP takes out of a step's direction.
pub struct Projection {
    /// A scalar: 1 if the weight's scale is ignored, and 0 if not.
    pub applies: Tensor,
    /// For each row, the multiple of the weight to subtract from the direction.
    pub along_weight: Tensor,
}

impl Projection {
    /// Overwrites `scratch`, which has the weight's shape.
    pub fn find(
        weight: &Tensor,
        gradient: &Tensor,
        direction: &Tensor,
        scratch: &Tensor,
        delta: f64,
        epsilon: f64,
    ) -> Self {
        // Reducing over axes, rather than reshaping to rows, spares a channels-last weight a copy.
        let axes: Vec<i64> = (1..weight.dim() as i64).collect();
        let norm = |tensor: &Tensor| tensor.norm_scalaropt_dim(2.0, &axes, true);
        let dot = |other| weight.mul_out(scratch, other).sum_dim_intlist(&axes, true, None);
        let rows = Vectors {
            length: weight.size()[1..].iter().product(),
            weight_norm: norm(weight),
            gradient_norm: norm(gradient),
            dot_gradient: dot(gradient),
            dot_direction: dot(direction),
        };
        let whole = rows.joined();
        let by_rows = rows.all_at_right_angles(delta, epsilon);
        let as_whole = whole.all_at_right_angles(delta, epsilon);
        let otherwise = whole.along_weight(epsilon) * &as_whole;
        Self {
            applies: by_rows.logical_or(&as_whole).to_kind(weight.kind()),
            along_weight: rows.along_weight(epsilon).where_self(&by_rows, &otherwise),
        }
    }
}

/// A weight seen as vectors of one length, with one value per vector in each tensor.
struct Vectors {
    length: i64,
    weight_norm: Tensor,
    gradient_norm: Tensor,
    dot_gradient: Tensor,
    dot_direction: Tensor,
}

impl Vectors {
    /// The same weight seen as a single vector.
    fn joined(&self) -> Self {
        Self {
            length: self.length * self.weight_norm.numel() as i64,
            weight_norm: self.weight_norm.norm(),
            gradient_norm: self.gradient_norm.norm(),
            dot_gradient: self.dot_gradient.sum(None),
            dot_direction: self.dot_direction.sum(None),
        }
    }

    fn all_at_right_angles(&self, delta: f64, epsilon: f64) -> Tensor {
        let norms = self.weight_norm.clamp_min(epsilon) * self.gradient_norm.clamp_min(epsilon);
        (self.dot_gradient.abs() / norms).max().lt(delta / (self.length as f64).sqrt())
    }

    fn along_weight(&self, epsilon: f64) -> Tensor {
        &self.dot_direction / (&self.weight_norm + epsilon).square()
    }
}

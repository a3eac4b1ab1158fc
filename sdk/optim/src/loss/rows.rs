//! The loss of each row, from float32 outputs of shape `[rows, width]` and labels of shape `[rows]`.
//!
//! Targets are dense: libtorch's indexed losses are not deterministic on CUDA.

use tch::{Kind, Tensor};

pub fn cross_entropy(logits: &Tensor, labels: &Tensor, smoothing: f64) -> Tensor {
    -sum_rows(&(smoothed_target(logits, labels, smoothing) * logits.log_softmax(1, None)))
}

/// Zeroes all but the largest `share` of the losses, and scales those so that the mean is theirs.
pub fn hardest(losses: &Tensor, share: f64) -> Tensor {
    let rows = losses.numel() as f64;
    // The nudge makes 0.29 of 100 rows 29, although the product is 28.999….
    let kept = (share * rows + 1e-9).floor().max(1.0);
    // A stable sort gives ties to the earlier row on every device, which `topk` does not.
    let ranks = losses.detach().argsort_stable(true, 0, true).argsort_stable(true, 0, false);
    losses * ranks.lt(kept as i64) * (rows / kept)
}

pub fn taylor(logits: &Tensor, labels: &Tensor, smoothing: f64) -> Tensor {
    // 1 + z + z²/2 is half the square of this hypotenuse, which cannot overflow.
    let log_terms = (logits + 1.0).hypot(&logits.ones_like()).log() * 2.0;
    let for_wrong = smoothing / (width(logits) - 1).max(1) as f64;
    let target = one_hot(logits, labels) * (1.0 - smoothing - for_wrong) + for_wrong;
    -sum_rows(&(target * log_terms.log_softmax(1, None)))
}

/// The entropy of the prediction among the wrong classes.
pub fn wrong_entropy(logits: &Tensor, labels: &Tensor) -> Tensor {
    let wrong = logits.softmax(1, None) * (1.0 - one_hot(logits, labels));
    // Their sum keeps its digits where 1 less the right class's probability would not.
    let shares = &wrong / (sum_rows(&wrong).unsqueeze(1) + 1e-7);
    -sum_rows(&(&shares * (&shares + 1e-10).log()))
}

pub fn focal(logits: &Tensor, labels: &Tensor, smoothing: f64, gamma: f64) -> Tensor {
    let log_probabilities = logits.log_softmax(1, None);
    // A power below 1 has an infinite slope at 0.
    let doubt = (-log_probabilities.expm1()).clamp_min(1e-12);
    let discounted = doubt.pow_tensor_scalar(gamma) * log_probabilities;
    -sum_rows(&(smoothed_target(logits, labels, smoothing) * discounted))
}

pub fn ordinal(logits: &Tensor, grades: &Tensor, smoothing: f64, gamma: f64) -> Tensor {
    let exceeds = grades.unsqueeze(1).gt_tensor(&columns(logits)).to_kind(Kind::Float);
    let target = exceeds * (1.0 - smoothing) + smoothing / 2.0;
    let (log_yes, log_no) = (logits.log_sigmoid(), (-logits).log_sigmoid());
    let if_yes = (&log_no * gamma).exp() * &log_yes;
    let if_no = (&log_yes * gamma).exp() * &log_no;
    -if_no.lerp_tensor(&if_yes, &target).mean_dim(1, false, None)
}

pub fn error(output: &Tensor, targets: &Tensor) -> Tensor {
    output.reshape_as(targets) - targets.to_kind(Kind::Float)
}

fn smoothed_target(logits: &Tensor, labels: &Tensor, smoothing: f64) -> Tensor {
    one_hot(logits, labels) * (1.0 - smoothing) + smoothing / width(logits) as f64
}

fn one_hot(logits: &Tensor, labels: &Tensor) -> Tensor {
    labels.unsqueeze(1).eq_tensor(&columns(logits)).to_kind(Kind::Float)
}

fn columns(logits: &Tensor) -> Tensor {
    Tensor::arange(width(logits), (Kind::Int64, logits.device()))
}

fn width(logits: &Tensor) -> i64 {
    logits.size()[1]
}

fn sum_rows(terms: &Tensor) -> Tensor {
    terms.sum_dim_intlist(1, false, None)
}

//! A metric that the catalogue lacks.

use host_tables::Decision;

/// A plugin's own measure of the decisions on all targets. Named in
/// [`export_plugin!`](crate::export_plugin), it gives the run's score and picks best epochs, while
/// [`Ensemble::scoring`](crate::Ensemble::scoring) gives the figures for each target.
///
/// Only the plugin can work it out, so an audit checks it from the level `predictions` on.
///
/// ```
/// use host_plugin::CustomMetric;
/// use host_plugin::tables::Decision;
///
/// const WITHIN_ONE_GRADE: CustomMetric = CustomMetric {
///     name: "within_one_grade",
///     higher_is_better: true,
///     score: |truth, decisions| {
///         let pairs = truth[0].iter().zip(&decisions[0].classes);
///         let near = pairs.filter(|(actual, predicted)| actual.abs_diff(**predicted) <= 1);
///         near.count() as f64 / truth[0].len() as f64
///     },
/// };
///
/// let decision = Decision { classes: vec![1, 4], scores: None };
/// assert_eq!(WITHIN_ONE_GRADE.of(&[vec![0, 2]], &[decision]), Some(0.5));
/// ```
#[derive(Debug, Clone, Copy)]
pub struct CustomMetric {
    /// What reports and the registry call it.
    pub name: &'static str,
    /// False for a loss.
    pub higher_is_better: bool,
    /// Its value, from `truth[target][row]` and one decision for each target. A decision has
    /// `scores` if the [`Ensemble`](crate::Ensemble) or [`Model`](crate::Model) gives them, as the
    /// ready-made ones do.
    pub score: fn(&[Vec<u32>], &[Decision]) -> f64,
}

impl CustomMetric {
    /// Its value, or `None` where that is not a finite number.
    pub fn of(&self, truth: &[Vec<u32>], decisions: &[Decision]) -> Option<f64> {
        Some((self.score)(truth, decisions)).filter(|value| value.is_finite())
    }
}

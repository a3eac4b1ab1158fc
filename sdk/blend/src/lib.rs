//! Ensembles of predictions.

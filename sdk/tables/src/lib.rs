//! Label sheets, folds, metrics and blending.

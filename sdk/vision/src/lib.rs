//! Image decoding and augmentation.

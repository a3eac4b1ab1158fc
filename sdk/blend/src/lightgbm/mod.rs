//! LightGBM's own library, opened at run time so that building does not compile it.

mod api;
mod handles;

pub use self::api::LightGbm;
pub(crate) use self::handles::{Booster, Dataset, Training};

/// The release whose C API this crate calls, and whose results its tests pin.
pub const LIGHTGBM_VERSION: &str = "4.7.0";

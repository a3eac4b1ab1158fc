//! LightGBM's own library, opened at run time so that building does not compile it.

mod api;
mod handles;

pub use self::api::LightGbm;
pub(crate) use self::handles::{Booster, Dataset, Training};

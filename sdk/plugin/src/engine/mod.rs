//! The loops that train a network and run it.

mod feed;
mod history;
mod memory;
mod net;
mod prefetch;
mod step;
mod trainer;
mod viewer;

pub use self::feed::{Batch, Feed, Row};
pub use self::memory::{Footprint, available_memory};
pub use self::net::{Net, probe};
pub use self::prefetch::Workspace;
pub use self::step::Stepper;
pub use self::trainer::{Judge, Trainer};
pub use self::viewer::Viewer;

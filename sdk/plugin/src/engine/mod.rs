//! The loops that train a network and run it.

pub mod audience;
mod board;
mod checkpoint;
mod course;
mod device;
mod fast_paths;
mod feed;
mod forward;
mod graphs;
mod inherit;
mod keeper;
pub mod ledger;
mod memory;
mod net;
mod prefetch;
mod replayer;
mod state;
mod step;
mod trainer;
mod viewer;
mod watcher;

pub use self::board::Board;
pub use self::checkpoint::Checkpoint;
pub use self::course::{Course, checkpoint_file};
pub use self::device::probe;
pub use self::feed::{Batch, Feed, Row, digest_of_ids};
pub use self::keeper::Keeper;
pub use self::memory::{Footprint, available_memory};
pub use self::net::Net;
pub use self::prefetch::Workspace;
pub use self::replayer::Replayer;
pub use self::step::Stepper;
pub use self::trainer::{Judge, Start, Trainer};
pub use self::viewer::Viewer;
pub use self::watcher::{Halt, Watcher};

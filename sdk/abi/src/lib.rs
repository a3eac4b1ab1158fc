//! The C function table between the host and a plugin, and the JSON messages that pass through it.

mod compute;
mod digest;
mod failure;
mod illustration;
mod manifest;
mod message;
pub mod names;
mod plan;
mod replay;
mod report;
mod table;
mod task;

pub use compute::{Compute, Device, FastPaths, Numerics};
pub use digest::Digest;
pub use failure::{Failure, Fault};
pub use illustration::{Illustration, Picture, Scene, Strip};
pub use manifest::{Manifest, is_inside};
pub use message::{
    Agreement, BenchRequest, Event, Level, PredictionRequest, Progress, Request, Selection, Speed,
    Supply,
};
pub use plan::{Artifact, DATA, Loan, Plan, Products, SetFiles, Source, Task, TrainingRows};
pub use replay::{Recorded, Replayed, Stretch};
pub use report::{Report, Scored};
pub use table::{ABI_VERSION, Emit, TABLE_SYMBOL, Table};
pub use task::{Cache, Outputs, TaskRequest};

//! The C function table between the host and a plugin, and the JSON messages that pass through it.

mod digest;
mod failure;
mod message;
mod plan;
mod report;
mod table;

pub use digest::Digest;
pub use failure::{Failure, Fault};
pub use message::{
    Agreement, BenchRequest, Cache, Compute, Device, Event, Level, Manifest, Numerics, Outputs,
    Progress, Request, Selection, Speed, Supply, TaskRequest,
};
pub use plan::{Artifact, DATA, Plan, Products, Source, Task};
pub use report::{Report, Scored};
pub use table::{ABI_VERSION, Emit, TABLE_SYMBOL, Table};

//! One module for each command. Each returns an answer, and prints nothing on stdout itself.

pub mod audit;
pub mod bench;
pub mod blend;
pub mod bundle;
pub mod cargo;
pub mod diff;
pub mod doctor;
pub mod gc;
pub mod list;
pub mod plugin;
pub mod predict;
pub mod report;
pub mod run;
pub mod runs;
pub mod schema;
pub mod score;
pub mod selftest;
pub mod setup;
pub mod show;
pub mod sign;
mod summary;

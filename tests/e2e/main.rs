//! The built `host` and its plugins, run as a user runs them. `scripts/test` builds them first.
#![cfg(test)]

mod audit;
mod bengali;
mod caching;
mod cassava;
mod commands;
mod determinism;
mod leaves;
mod mistakes;
mod plugins;
mod retinopathy;
mod support;
mod training;

//! The models against timm and PyTorch, and the rules of freezing, loading and precision.

mod configs;
mod exported;
mod files;
mod loading;
mod parity;
mod precision;
mod support;
mod training;

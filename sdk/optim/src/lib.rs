//! Losses, optimizers and schedules on libtorch.

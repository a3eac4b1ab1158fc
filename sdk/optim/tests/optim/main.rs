//! Losses, optimizers and schedules against PyTorch, the optimizers' packages and the recipes.

mod average;
mod configs;
mod losses;
mod optimizers;
mod reference;
mod scaler;
mod schedules;

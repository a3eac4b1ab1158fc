//! Layers, backbones, losses and optimizers on libtorch.

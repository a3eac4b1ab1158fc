"""Writes what PyTorch and the optimizers' own packages give, for the Rust tests to compare with.

Each part becomes NAME.json, whose configs are written as in a recipe, and NAME.safetensors.
"""

import json
import sys
from pathlib import Path

import losses
import optimizers
import schedules
import torch
from safetensors.torch import save_file

PARTS = {
    "losses": losses.cases,
    "optimizers": optimizers.cases,
    "average": optimizers.average,
    "scaler": optimizers.scaler,
    "schedules": schedules.cases,
}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    torch.set_num_threads(1)
    for name, part in PARTS.items():
        torch.manual_seed(0)
        facts, tensors = part()
        (folder / f"{name}.json").write_text(json.dumps(facts))
        plain = {key: tensor.detach().contiguous().clone() for key, tensor in tensors.items()}
        save_file(plain, folder / f"{name}.safetensors")

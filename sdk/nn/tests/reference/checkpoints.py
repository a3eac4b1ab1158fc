"""Downloads three of timm's checkpoints, and records timm's logits with each."""

import sys
from pathlib import Path

import timm
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file


def main(folder):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    results = {"images": torch.randn(2, 3, 96, 131)}
    for tagged in ("resnet18.a1_in1k", "resnet50.a1_in1k", "efficientnet_b0.ra_in1k"):
        name = tagged.split(".")[0]
        path = hf_hub_download(f"timm/{tagged}", "model.safetensors", local_dir=folder / name)
        model = timm.create_model(name).eval()
        model.load_state_dict(load_file(path))
        with torch.no_grad():
            results[name] = model(results["images"])
    save_file(results, folder / "logits")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

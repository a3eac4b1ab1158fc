"""Runs weights that a test has trained, from the folder that holds them and `jobs.json`."""

import json
import sys
from pathlib import Path

import models
import torch
from safetensors.torch import load_file, save_file


def features(config, tensors):
    images = tensors["images"]
    model = models.backbone(config["backbone"], images.shape[1:]).eval()
    missing, unexpected = model.load_state_dict(tensors["weights"], strict=False)
    assert not missing, missing
    assert all(name.startswith("heads.") for name in unexpected), unexpected
    return {"features": model(images)}


def regularized_step(config, tensors, outputs, site, partners, weight):
    images, blocks = tensors["images"], config["drop_block"]
    model = models.backbone(config["backbone"], images.shape[1:])
    models.add_heads(model, config, outputs).load_state_dict(tensors["weights"])
    calibration = model.heads.mixup.calibration
    rho = calibration[config["manifold_mixup"]["sites"].index(site)]

    def mix(x, place):
        return models.calibrated_mix(x, partners, weight, rho) if place == site else x

    def drop(x, place):
        if place >= len(blocks["sizes"]):
            return x
        return models.drop_block(
            x, tensors["uniform"][place], blocks["rate"], blocks["sizes"][place]
        )

    logits = torch.cat(models.multi_scale_head(model, images, mix, drop), 1)
    logits.square().sum().backward()
    return {"logits": logits, "calibration": calibration.grad}


def main(folder):
    torch.set_num_threads(1)
    for name, job in json.loads((folder / "jobs.json").read_text()).items():
        tensors = load_file(folder / f"{name}.inputs")
        tensors["weights"] = load_file(folder / f"{name}.weights")
        results = (regularized_step if "site" in job else features)(tensors=tensors, **job)
        save_file(
            {k: v.detach().contiguous() for k, v in results.items()}, folder / f"{name}.results"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

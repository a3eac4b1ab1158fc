"""timm's shapes, and the outputs and gradients of models with random weights."""

import json
import sys
from pathlib import Path

import models
import timm
import torch
from safetensors.torch import save_file
from timm.models import adapt_input_conv
from timm.models.vision_transformer import checkpoint_filter_fn

NAMES = [
    *("resnet18", "resnet34", "resnet50", "resnet101", "resnext50_32x4d", "seresnext50_32x4d"),
    *(f"{port}efficientnet_b{size}" for port in ("", "tf_") for size in range(9)),
    *(f"vit_{size}_patch16_{side}" for size in ("tiny", "small", "base") for side in (224, 384)),
    *(f"vit_{size}_patch32_{side}" for size in ("small", "base") for side in (224, 384)),
    *("deit_tiny_patch16_224", "deit_small_patch16_224"),
    *("deit_base_patch16_224", "deit_base_patch16_384"),
    *("convnext_atto", "convnext_tiny", "convnext_small", "convnext_base"),
]
SMALL = {"name": "demo_efficientnet"}
THREE = [("root", 6), ("vowel", 4), ("consonant", 3)]


def case(backbone, shape, head=None, double=False):
    """Without a head, timm's own classifier is the reference.

    A rounding error can switch a ReLU and so move every gradient before it by a percent. Cases
    with many of them run in float64, and so do those of the heads, which only check formulas.
    """
    config = {"backbone": backbone} | ({"head": head} if head else {})
    outputs = THREE if head else [("classes", 7)]
    return {"config": config, "shape": shape, "outputs": outputs, "double": double or bool(head)}


CASES = {
    "resnet": case({"name": "resnet18"}, (3, 45, 67), double=True),
    "seresnext": case(
        {"name": "seresnext50_32x4d", "activation": "mish", "legacy_pooling": True}, (1, 66, 91)
    ),
    "efficientnet": case({"name": "efficientnet_b0"}, (3, 65, 90)),
    "tf_efficientnet": case({"name": "tf_efficientnet_b0"}, (3, 70, 95)),
    "vit": case({"name": "vit_tiny_patch16_224"}, (3, 51, 80)),
    "convnext": case({"name": "convnext_atto"}, (3, 67, 99)),
    "sse": case(SMALL, (1, 70, 95), {"name": "linear", "pooling": "sse", "hidden": 24}),
    "gem": case(SMALL, (3, 70, 95), {"name": "linear", "pooling": "gem", "shared_pooling": True}),
    "multi_scale": case(SMALL, (3, 70, 95), {"name": "multi_scale", "stages": [1, 2, 3, 4]}),
    "dual_attention": case(SMALL, (3, 70, 95), {"name": "dual_attention"}),
    "vit_sse": case(
        {"name": "deit_tiny_patch16_224"}, (3, 32, 48), {"name": "linear", "pooling": "sse"}
    ),
    "convnext_sse": case(
        {"name": "convnext_atto"}, (3, 32, 64), {"name": "linear", "pooling": "sse"}
    ),
}
HEADS = {
    "linear": models.pooled_head,
    "multi_scale": models.multi_scale_head,
    "dual_attention": models.attention_head,
}


def save(tensors, path):
    save_file({name: value.detach().contiguous() for name, value in tensors.items()}, path)


def tensors_of(model):
    return {k: v for k, v in model.state_dict().items() if not k.endswith("num_batches_tracked")}


def write_shapes(folder):
    table = {}
    for name in NAMES:
        with torch.device("meta"):
            model = timm.create_model(name, num_classes=0)
        table[name] = {
            "side": model.pretrained_cfg["input_size"][1],
            "count": sum(value.numel() for value in model.parameters()),
            "shapes": {key: list(value.shape) for key, value in tensors_of(model).items()},
        }
    (folder / "shapes.json").write_text(json.dumps(table))


def randomize(model):
    """Leaves no scale at 0 or 1 and no statistic at its default, so that every term counts."""
    model.to_empty(device="cpu")
    for name, value in model.state_dict().items():
        if name.endswith("num_batches_tracked"):
            value.zero_()
        elif name.endswith("exponent"):
            value.fill_(2.6)
        elif name.endswith(("bias", "running_mean")):
            value.uniform_(-0.3, 0.3)
        elif value.dim() == 1:
            value.uniform_(0.5, 1.5)
        else:
            bound = (3 / value[0].numel()) ** 0.5
            value.uniform_(-bound, bound)
    return model


def write_case(folder, name, config, shape, outputs, double):
    head = config.get("head")
    with torch.device("meta"):
        model = models.backbone(config["backbone"], shape, 0 if head else outputs[0][1])
        if head:
            models.add_heads(model, config, outputs)
    save(randomize(model).state_dict(), folder / f"{name}.weights")

    kind = torch.float64 if double else torch.float32
    results = {"images": torch.randn(4, *shape, dtype=kind)}
    results |= {f"probe.{key}": torch.randn(4, size, dtype=kind) for key, size in outputs}
    model.to(kind)
    our_names = {}
    if not head:
        own = model.get_classifier().named_parameters()
        our_names = {value: f"heads.outputs.classes.fc.{key}" for key, value in own}
    for mode in ("evaluation", "training"):
        model.train(mode == "training").zero_grad()
        images = results["images"]
        logits = HEADS[head["name"]](model, images) if head else [model(images)]
        loss = 0
        for (key, _), values in zip(outputs, logits, strict=True):
            results[f"{mode}.output.{key}"] = values
            loss = loss + (values * results[f"probe.{key}"]).sum()
        loss.backward()
        for key, value in model.named_parameters():
            # Evenly spaced samples keep the files small.
            sample = value.grad.flatten()[:: value.numel() // 1024 | 1].clone()
            results[f"{mode}.gradient.{our_names.get(value, key)}"] = sample
    results |= {f"statistic.{k}": v for k, v in tensors_of(model).items() if "running_" in k}
    save(results, folder / f"{name}.results")


def write_conversions(folder):
    with torch.device("meta"):
        source = timm.create_model("vit_tiny_patch16_224")
        target = timm.create_model("vit_tiny_patch16_224", img_size=(384, 96))
    weights = randomize(source).state_dict()
    save(weights, folder / "square_vit.weights")
    kernel = weights["patch_embed.proj.weight"]
    converted = {
        "positions": checkpoint_filter_fn(weights, target)["pos_embed"],
        "sum": adapt_input_conv(1, kernel),
        "mean": kernel.mean(1, keepdim=True),
        "five": adapt_input_conv(5, kernel),
    }
    save(converted, folder / "square_vit.results")


def main(folder):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    write_shapes(folder)
    write_conversions(folder)
    for name, details in CASES.items():
        write_case(folder, name, **details)
    (folder / "cases.json").write_text(json.dumps(CASES))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

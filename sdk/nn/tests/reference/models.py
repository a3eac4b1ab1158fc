"""timm's backbones, and the recipes' heads and regularizers stated in PyTorch."""

import math

import timm
import torch
import torch.nn.functional as F
from timm.models.efficientnet import _gen_efficientnet
from torch import nn

ACTIVATIONS = {"mish": nn.Mish, "silu": nn.SiLU}


def backbone(config, shape, classes=0):
    """timm's model for a recipe's backbone table and an image shape (C, H, W)."""
    name, options = config["name"], {"in_chans": shape[0], "num_classes": classes}
    if name == "demo_efficientnet":
        return _gen_efficientnet("efficientnet_b0", 0.25, 0.25, **options)
    if name.startswith(("vit", "deit")):
        options["img_size"] = tuple(shape[1:])
    if "activation" in config:
        options["act_layer"] = ACTIVATIONS[config["activation"]]
    model = timm.create_model(name, **options)
    if "activation" in config:
        for module in list(model.modules()):
            if isinstance(module, timm.layers.SEModule):
                module.act = options["act_layer"]()
    if config.get("legacy_pooling"):
        model.maxpool = nn.MaxPool2d(3, stride=2, ceil_mode=True)
    return model


def group(**members):
    module = nn.Module()
    for name, member in members.items():
        setattr(module, name, member)
    return module


def parameter(*shape):
    return nn.Parameter(torch.zeros(shape))


class Gem(nn.Module):
    def __init__(self, _channels):
        super().__init__()
        self.exponent = parameter(1)

    def forward(self, x):
        p = self.exponent.clamp(min=1)
        return x.clamp(min=1e-6).pow(p).mean((2, 3)).pow(1 / p)


class Sse(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.gate = nn.Linear(channels, 1)

    def forward(self, x):
        return (pointwise(self.gate, x).sigmoid() * x).mean((2, 3))


def pointwise(linear, x):
    return F.conv2d(x, linear.weight[:, :, None, None], linear.bias)


class AttentionBranch(nn.Module):
    def __init__(self, channels, by_position):
        super().__init__()
        inner = channels // 4
        self.by_position, self.gamma = by_position, parameter(1)
        self.reduce, self.restore = (
            group(conv=nn.Conv2d(a, b, 3, padding=1, bias=False), bn=nn.BatchNorm2d(b))
            for a, b in [(channels, inner), (inner, channels)]
        )
        if by_position:
            self.query, self.key = (nn.Linear(inner, channels // 32) for _ in range(2))
            self.value = nn.Linear(inner, inner)

    def forward(self, maps):
        maps = self.reduce.bn(self.reduce.conv(maps)).relu()
        if self.by_position:
            q, k, v = (pointwise(f, maps).flatten(2) for f in (self.query, self.key, self.value))
            attended = v @ (q.mT @ k).softmax(-1).mT
        else:
            x = maps.flatten(2)
            energy = x @ x.mT
            attended = (energy.amax(-1, keepdim=True) - energy).softmax(-1) @ x
        maps = maps + self.gamma * attended.reshape(maps.shape)
        return self.restore.bn(self.restore.conv(maps)).relu()


def add_heads(model, config, outputs):
    """Gives a timm model the layers of a recipe's head, under `heads`."""
    head, channels = config["head"], model.num_features
    heads = model.heads = group(outputs=nn.ModuleDict({name: group() for name, _ in outputs}))
    pool = {"gem": Gem, "sse": Sse}.get(head.get("pooling"))
    if head.get("shared_pooling"):
        heads.pool = pool(channels)
    if head["name"] == "dual_attention":
        heads.channel, heads.position = (AttentionBranch(channels, p) for p in (False, True))
        heads.hidden, heads.norm = nn.Linear(2 * channels, channels), nn.BatchNorm1d(channels)
    if "manifold_mixup" in config:
        heads.mixup = group(calibration=parameter(len(config["manifold_mixup"]["sites"])))
    for name, size in outputs:
        own = heads.outputs[name]
        if pool and not head.get("shared_pooling"):
            own.pool = pool(channels)
        if "hidden" in head:
            own.hidden = nn.Linear(channels, head["hidden"])
        own.fc = nn.Linear(head.get("hidden", channels), size)
        if head["name"] == "multi_scale":
            widths = [info["num_chs"] for info in model.feature_info[:4]] + [channels]
            taps = {f"stage{s}": nn.Linear(widths[s], size) for s in head["stages"]}
            own.fc = group(blend=parameter(size, len(taps)), **taps)
    return model


def pooled_head(model, images):
    maps = model.forward_features(images)
    if maps.dim() == 3:
        maps = maps[:, 1:].mT.unflatten(2, model.patch_embed.grid_size)
    results = []
    for own in model.heads.outputs.values():
        x = (own.pool if hasattr(own, "pool") else model.heads.pool)(maps)
        if isinstance(model, timm.models.ConvNeXt):
            x = model.head.norm(x[:, :, None, None]).flatten(1)
        results.append(own.fc(own.hidden(x).relu() if hasattr(own, "hidden") else x))
    return results


def attention_head(model, images):
    heads, maps = model.heads, model.forward_features(images)
    attended = (heads.channel(maps) + heads.position(maps)).sum((2, 3))
    x = heads.norm(heads.hidden(torch.cat([maps.mean((2, 3)), attended], 1))).relu()
    return [own.fc(x) for own in heads.outputs.values()]


def multi_scale_head(model, images, mix=lambda x, _: x, drop=lambda x, _: x):
    """For an EfficientNet, whose stages end at strides 4, 8, 16 and 32."""
    blocks = model.blocks
    last = nn.Sequential(blocks[5:], model.conv_head, model.bn2)
    x, taps = drop(model.bn1(model.conv_stem(mix(images, 0))), 0), {}
    for number, stage in enumerate([blocks[:2], blocks[2], blocks[3:5], last], 1):
        x = drop(mix(stage(x), number), number)
        taps[f"stage{number}"] = x.mean((2, 3))
    return [
        sum(
            own.fc.blend.softmax(1)[:, index] * layer(taps[name])
            for index, (name, layer) in enumerate(own.fc.named_children())
        )
        for own in model.heads.outputs.values()
    ]


def drop_block(x, uniform, rate, side):
    """`uniform` holds a draw for each sample and position."""
    n, _, height, width = x.shape
    seeds = (uniform[: n * height * width] < rate / side**2).view(n, 1, height, width).to(x.dtype)
    kept = 1 - F.max_pool2d(seeds, side, stride=1, padding=side // 2)[:, :, :height, :width]
    return x * kept / kept.mean()


def calibrated_mix(x, partners, label_weight, rho):
    q = torch.log(1 + (math.e - 1) * rho.exp())
    weight = (1 - (2 * (1 - label_weight)) ** q / 2).clamp(1e-6, 1 - 1e-6)
    return weight * x + (1 - weight) * x[partners]

"""A hundred steps of each optimizer, of the average of weights, and runs of the loss scaler."""

import math
import warnings
from collections import Counter
from functools import partial

import torch
from adabound import AdaBound
from adamp import AdamP
from timm.utils import ModelEmaV3
from torch.optim import SGD, Adam, AdamW, RAdam

STEPS = 100
SHAPES = {"rows": (6, 3, 3, 3), "whole": (5, 8), "plain": (4, 7), "bias": (9,), "rare": (3, 2)}
UNUSUAL = {"betas": [0.8, 0.95], "epsilon": 1e-3, "decay": 0.1}
OPTIMIZERS = {
    "sgd": partial(SGD, momentum=0.9, nesterov=True),
    "adam": Adam,
    "adamw": AdamW,
    "adamp": AdamP,
    "radam": partial(RAdam, decoupled_weight_decay=True),
    "adabound": AdaBound,
}
ARGUMENTS = {
    "decay": "weight_decay",
    "epsilon": "eps",
    "decay_ratio": "wd_ratio",
    "final_rate": "final_lr",
}
CASES = [
    *({"config": {"name": name}} for name in OPTIMIZERS),
    *({"config": {"name": name, **UNUSUAL}} for name in ["adam", "adamw", "radam"]),
    {"config": {"name": "sgd", "momentum": 0.7, "decay": 0.1}},
    {"config": {"name": "sgd"}, "max_norm": 4.3},
    {"config": {"name": "adamp", **UNUSUAL, "delta": 0.2, "decay_ratio": 0.3}},
    # Bounds that close in fast, first from below on Adam's own rate and then from above.
    {"config": {"name": "adabound", **UNUSUAL, "final_rate": 0.2, "gamma": 0.1}},
    {"config": {"name": "adabound", "decay": 1e-4, "final_rate": 0.002, "gamma": 0.1}},
]
BASE_RATE = 0.01
# From 0, as after a warm-up.
RATES = [BASE_RATE * math.sin(math.pi * step / STEPS) for step in range(STEPS)]


def loss_at(step, weights, targets):
    """Ignores the scale of each row of `rows` and of all of `whole`, and seldom uses `rare`."""
    seen = dict(weights)
    seen["rows"] = seen["rows"] / seen["rows"].norm(2, (1, 2, 3), keepdim=True)
    seen["whole"] = seen["whole"] / seen["whole"].norm()
    if step % 3 != 2:
        del seen["rare"]
    return sum((value - targets[name][step]).square().sum() / 4 for name, value in seen.items())


def count_projections(optimizer):
    """Counts AdamP's decisions by how many views of the weight it tried, and whether one fitted."""
    outcomes, views = Counter(), []
    similarity, project = optimizer._cosine_similarity, optimizer._projection

    def counted_similarity(*arguments):
        views.append(arguments[-1])
        return similarity(*arguments)

    def counted_project(*arguments):
        views.clear()
        direction, decay_ratio = project(*arguments)
        outcomes[len(views), decay_ratio != 1] += 1
        return direction, decay_ratio

    optimizer._cosine_similarity, optimizer._projection = counted_similarity, counted_project
    return outcomes


def train(start, targets, config, max_norm=None):
    weights = {name: value.clone().requires_grad_() for name, value in start.items()}
    settings = {ARGUMENTS.get(key, key): value for key, value in config.items() if key != "name"}
    optimizer = OPTIMIZERS[config["name"]](weights.values(), lr=BASE_RATE, **settings)
    projections = count_projections(optimizer) if config["name"] == "adamp" else None
    clipped = 0
    for step, rate in enumerate(RATES):
        optimizer.zero_grad()
        loss_at(step, weights, targets).backward()
        if max_norm:
            clipped += torch.nn.utils.clip_grad_norm_(weights.values(), max_norm) > max_norm
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
    if projections is not None:
        by_rows, as_whole, neither = (1, True), (2, True), (2, False)
        assert min(projections[key] for key in (by_rows, as_whole, neither)) >= 50, projections
    if max_norm:
        assert 10 < clipped < STEPS - 10, f"{clipped} steps were clipped"
    return weights


def cases():
    warnings.filterwarnings("ignore", "This overload of")
    start = {name: torch.randn(shape) for name, shape in SHAPES.items()}
    targets = {name: torch.randn(STEPS, *shape) for name, shape in SHAPES.items()}
    groups = {"start": start, "targets": targets}
    groups |= {index: train(start, targets, **case) for index, case in enumerate(CASES)}
    return {"cases": CASES, "base_rate": BASE_RATE, "rates": RATES}, flatten(groups)


def average():
    model = torch.nn.Sequential(torch.nn.Conv2d(2, 3, 3), torch.nn.BatchNorm2d(3))
    optimizer = SGD(model.parameters(), lr=0.1)
    ema = ModelEmaV3(model, decay=0.95)
    history = {name: [value.clone()] for name, value in model.state_dict().items()}
    for _ in range(STEPS):
        optimizer.zero_grad()
        (model(torch.randn(4, 2, 5, 5)) * torch.randn(4, 3, 3, 3)).mean().backward()
        optimizer.step()
        ema.update(model)
        for name, value in model.state_dict().items():
            history[name].append(value.clone())
    stacked = {name: torch.stack(values) for name, values in history.items()}
    groups = {"history": stacked, "average": ema.module.state_dict()}
    return {"decay": ema.decay, "steps": STEPS}, flatten(groups)


def scaler():
    """The loss goes through float16, so that a large input overflows until the scale has fallen."""
    inputs = 0.01 * torch.randn(2100, 3)
    inputs[5:9, 1], inputs[20, 0], inputs[30, 2] = -9.0, math.nan, math.inf
    weight = torch.zeros(3, requires_grad=True)
    optimizer = SGD([weight], lr=0.01, momentum=0.9, nesterov=True)
    grad_scaler = torch.amp.GradScaler("cpu")
    scales = []
    for row in inputs:
        scales.append(grad_scaler.get_scale())
        optimizer.zero_grad()
        grad_scaler.scale((weight.half().float() * row).sum()).backward()
        grad_scaler.step(optimizer)
        grad_scaler.update()
    assert min(scales) < scales[-1] < scales[0], "the scale must both fall and rise"
    return {"scales": scales}, {"inputs": inputs, "weight": weight}


def flatten(groups):
    return {f"{key}.{name}": value for key in groups for name, value in groups[key].items()}

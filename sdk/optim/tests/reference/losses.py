"""Losses and their gradients in float64: PyTorch's where it has them, else the recipe's formula."""

import torch
import torch.nn.functional as F
from torchvision.ops import sigmoid_focal_loss

ROWS, CLASSES, OWN_WEIGHT = 23, 5, 0.35
COUNTS = [1087, 3, 2386, 0, 13158]


def cross_entropy(z, y, smoothing=0.0):
    return F.cross_entropy(z, y, label_smoothing=smoothing)


def ohem(z, y, smoothing=0.0, keep=0.8):
    rows = F.cross_entropy(z, y, label_smoothing=smoothing, reduction="none")
    return rows.topk(int(keep * len(rows))).values.mean()


def taylor(z, y, smoothing=0.0):
    terms = 1 + z + z**2 / 2
    target = torch.full_like(z, smoothing / (CLASSES - 1)).scatter(1, y[:, None], 1 - smoothing)
    return -(target * (terms / terms.sum(1, keepdim=True)).log()).sum(1).mean()


def complement(z, y, smoothing=0.0):
    p = z.softmax(1)
    r = p / (1 - p.gather(1, y[:, None]) + 1e-7)
    terms = (r * (r + 1e-10).log()).scatter(1, y[:, None], 0.0)
    return cross_entropy(z, y, smoothing) + terms.sum(1).mean()


def focal(z, y, smoothing=0.0, gamma=2.0):
    p = z.softmax(1)
    target = (1 - smoothing) * F.one_hot(y, CLASSES).double() + smoothing / CLASSES
    return -(target * (1 - p) ** gamma * p.log()).sum(1).mean()


def ordinal(z, y, smoothing=0.0, gamma=0.0):
    hard = (y[:, None] > torch.arange(CLASSES - 1)).double()
    target = (1 - smoothing) * hard + smoothing / 2
    if gamma == 0:
        return F.binary_cross_entropy_with_logits(z, target)
    if smoothing == 0:
        return sigmoid_focal_loss(z, hard, alpha=-1, gamma=gamma, reduction="mean")
    p = z.sigmoid()
    return (-target * (1 - p) ** gamma * p.log() - (1 - target) * p**gamma * (1 - p).log()).mean()


def absolute_error(z, y):
    return F.l1_loss(z[:, 0], y.double())


def squared_error(z, y):
    return F.mse_loss(z[:, 0], y.double())


def class_balanced(z, target, beta=0.999):
    counts = torch.tensor(COUNTS).double()
    weights = 1 / ((1 - beta ** (counts + 0.01)) / (1 - beta) + 1e-6)
    weights *= counts.sum() / (weights * counts).sum()
    return ((target @ weights) * F.cross_entropy(z, target, reduction="none")).mean()


CASES = [
    (cross_entropy, {}),
    (cross_entropy, {"smoothing": 0.2}),
    (class_balanced, {}),
    (class_balanced, {"beta": 0.99}),
    (ohem, {"smoothing": 0.2}),
    (ohem, {"keep": 0.9}),
    (taylor, {}),
    (taylor, {"smoothing": 0.2}),
    (complement, {"smoothing": 0.2}),
    (focal, {"smoothing": 0.1}),
    (focal, {"smoothing": 0.1, "gamma": 0.0}),
    (focal, {"gamma": 0.5}),
    (ordinal, {"smoothing": 0.1}),
    (ordinal, {"gamma": 0.5}),
    (ordinal, {"smoothing": 0.1, "gamma": 2.0}),
    (absolute_error, {}),
    (squared_error, {}),
]


def mixed(loss, settings, z, own, partners, weight):
    if loss is class_balanced:
        own, partners = (F.one_hot(y, CLASSES).double() for y in (own, partners))
        return loss(z, weight * own + (1 - weight) * partners, **settings)
    return weight * loss(z, own, **settings) + (1 - weight) * loss(z, partners, **settings)


def cases():
    tensors = {}
    for index, (loss, settings) in enumerate(CASES):
        width = {ordinal: CLASSES - 1, absolute_error: 1, squared_error: 1}.get(loss, CLASSES)
        output = 3 * torch.randn(ROWS, width)
        labels = torch.multinomial(torch.tensor(COUNTS).sign().float(), ROWS, replacement=True)
        if loss is squared_error:
            labels = labels + 0.6 * torch.rand(ROWS) - 0.3
        partners = labels[torch.randperm(ROWS)]
        case = {"output": output, "labels": labels, "partners": partners}
        for kind, weight in [("plain", 1.0), ("mixed", OWN_WEIGHT)]:
            z = output.double().requires_grad_()
            case[f"{kind}.loss"] = mixed(loss, settings, z, labels, partners, weight)
            (case[f"{kind}.gradient"],) = torch.autograd.grad(case[f"{kind}.loss"], z)
        tensors |= {f"{index}.{name}": tensor for name, tensor in case.items()}
    configs = [{"name": loss.__name__, **settings} for loss, settings in CASES]
    return {"configs": configs, "counts": COUNTS, "own_weight": OWN_WEIGHT}, tensors

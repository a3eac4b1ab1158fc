"""The rate of every step under PyTorch's schedulers."""

import torch
from torch.optim import SGD
from torch.optim import lr_scheduler as schedulers

EPOCHS, STEPS_PER_EPOCH, RATE = 40, 4, 0.02


def steps(epochs):
    return round(epochs * STEPS_PER_EPOCH)


def case(scheduler_of, **config):
    optimizer = SGD([torch.zeros(1)], lr=RATE)
    scheduler = scheduler_of(optimizer)
    on_plateau = isinstance(scheduler, schedulers.ReduceLROnPlateau)
    losses = (1 + 0.85 ** torch.arange(EPOCHS) + 0.05 * torch.rand(EPOCHS)).tolist()
    rates = []
    for loss in losses:
        for _ in range(STEPS_PER_EPOCH):
            rates.append(optimizer.param_groups[0]["lr"])
            optimizer.step()
            if not on_plateau:
                scheduler.step()
        if on_plateau:
            scheduler.step(loss)
    assert not on_plateau or rates[-1] <= RATE / 4, "the rate must halve more than once"
    return {"config": {"rate": RATE, **config}, "losses": losses, "rates": rates}


def warm_cosine(optimizer):
    warm_up = schedulers.LinearLR(optimizer, start_factor=0.1, total_iters=steps(2.5))
    cosine = schedulers.CosineAnnealingLR(optimizer, steps(EPOCHS - 2.5), eta_min=1e-3)
    return schedulers.SequentialLR(optimizer, [warm_up, cosine], [steps(2.5)])


def cases():
    return [
        case(lambda o: schedulers.ConstantLR(o, factor=1.0)),
        case(lambda o: schedulers.CosineAnnealingLR(o, steps(EPOCHS)), decay={"name": "cosine"}),
        case(
            warm_cosine,
            warm_up={"epochs": 2.5, "from": 0.1},
            decay={"name": "cosine", "floor": 1e-3},
        ),
        case(
            lambda o: schedulers.CosineAnnealingWarmRestarts(o, steps(9), eta_min=1e-6),
            decay={"name": "cosine_restarts", "period": 9, "floor": 1e-6},
        ),
        case(
            lambda o: schedulers.ReduceLROnPlateau(o, factor=0.5, patience=3),
            decay={"name": "halve_on_plateau", "patience": 3},
        ),
        case(
            lambda o: schedulers.ReduceLROnPlateau(o, factor=0.5, patience=1, threshold=0.05),
            decay={"name": "halve_on_plateau", "patience": 1, "margin": 0.05},
        ),
    ], {}

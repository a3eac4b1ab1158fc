"""peer.py FORM MODEL BATCH CHANNELS HEIGHT WIDTH: PyTorch's images/s, timed as `host bench` times.

FORM is stock, tuned (channels-last, a fused optimizer) or compiled (tuned, with torch.compile).
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import timm
import torch
import torch._inductor.config
import torch.utils.deterministic


def rate(images: int, work: Callable[[], None]) -> float:
    """The best of at least two calls and two seconds, after the calls that compile and warm up."""
    work()
    work()
    began, times = time.perf_counter(), list[float]()
    while len(times) < 2 or time.perf_counter() - began < 2:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return images / min(times)


def main() -> None:
    form, name = sys.argv[1:3]
    batch, channels, height, width = map(int, sys.argv[3:])
    torch.use_deterministic_algorithms(True)
    setattr(torch.utils.deterministic, "fill_uninitialized_memory", False)  # noqa: B010
    tuned = form != "stock"
    layout = torch.channels_last if tuned else torch.contiguous_format
    model: Any = timm.create_model(name, in_chans=channels, num_classes=5)
    model.to(memory_format=layout)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-6, fused=tuned)
    images = torch.rand(batch, channels, height, width).contiguous(memory_format=layout)
    labels = torch.randint(5, (batch,))
    network = torch.compile(model) if form == "compiled" else model

    def train() -> None:
        torch.autograd.backward(torch.nn.functional.cross_entropy(network(images), labels))
        optimizer.step()
        optimizer.zero_grad()

    def predict() -> None:
        with torch.no_grad():
            network(images)

    rates = {"train": rate(batch, train)}
    model.eval()
    torch._inductor.config.freezing = True
    print(json.dumps(rates | {"predict": rate(batch, predict)}))


if __name__ == "__main__":
    main()

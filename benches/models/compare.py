"""Times `host bench` and PyTorch in turn, on the same networks and threads, and prints the ratios.

Run it with the Python of tests/requirements.txt. The tuned forms need tcmalloc installed.
"""

import argparse
import ctypes.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = {
    "b4": ("tf_efficientnet_b4", 8, 3, 380, 380),
    "seresnext": ("seresnext50_32x4d", 32, 1, 128, 224),
    "vit": ("vit_base_patch16_384", 2, 3, 384, 384),
    "b0": ("efficientnet_b0", 16, 3, 225, 231),
    "resnet18": ("resnet18", 64, 1, 64, 112),
}
RECIPE = """plugin = "{plugin}"
folds = {{ name = "none" }}

[[members]]
name = "timed"
model.backbone.name = "{model}"
weights = "random"
size = [{height}, {width}]
batch = {batch}
augment = [{{ name = "resize" }}]
evaluate = [{{ name = "resize" }}]
loss = {{ name = "cross_entropy" }}
optimizer = {{ name = "adamw" }}
stages = [{{ name = "main", epochs = 1, schedule = {{}} }}]
"""


def measure(command: list[str], variables: dict[str, str]) -> dict[str, float]:
    """The program's rates, and the peak memory of its largest process in GB."""
    child = subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | variables)
    assert child.stdout is not None
    answer = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed")
    rates = json.loads(answer)
    return {"train": rates["train"], "predict": rates["predict"], "GB": usage.ru_maxrss / 1e6}


def one_round(name: str, options: argparse.Namespace) -> dict[str, dict[str, float]]:
    model, batch, channels, height, width = WORK[name]
    plugin = "cassava" if channels == 3 else "bengali"
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as recipe:
        sizes = {"batch": batch, "height": height, "width": width}
        recipe.write(RECIPE.format(plugin=plugin, model=model, **sizes))
        recipe.flush()
        bench = [options.host, "bench", recipe.name, "--demo", "--json", "--device", "cpu"]
        figures = {"host": measure([*bench, "--threads", options.threads], {})}
    for form in options.forms:
        variables = {"OMP_NUM_THREADS": options.threads}
        if form != "stock":
            tcmalloc = ctypes.util.find_library("tcmalloc_minimal")
            variables["LD_PRELOAD"] = tcmalloc or sys.exit("install libtcmalloc-minimal4")
        peer = [sys.executable, str(HERE / "peer.py"), form, *map(str, WORK[name])]
        figures[form] = measure(peer, variables)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--forms", nargs="+", default=["stock", "tuned", "compiled"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", default=str(min(len(os.sched_getaffinity(0)), 8)))
    parser.add_argument("--host", default=str(HERE.parents[1] / "target/release/host"))
    options = parser.parse_args()
    for name in options.work:
        rounds = [one_round(name, options) for _ in range(options.rounds)]
        for figure in ("train", "predict", "GB"):
            cells = [f"{who} {max(it[who][figure] for it in rounds):.2f}" for who in rounds[0]]
            if figure != "GB":
                best = [max(it[form][figure] for form in options.forms) for it in rounds]
                ratios = [it["host"][figure] / peer for it, peer in zip(rounds, best, strict=True)]
                cells.append(f"{min(ratios):.2f}x to {max(ratios):.2f}x the best")
            print(f"{name:10}{figure:8}", ", ".join(cells), flush=True)


if __name__ == "__main__":
    main()

"""Times the bias search beside its NumPy peer, on generated logits of Bengali.AI's size."""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import peer
from numpy.typing import NDArray

ROWS, CLASSES = 200_840, 168
# How far the true class's logit stands out, for about 97% and 70% accuracy.
SEPARATIONS = (10.5, 6.75)


@dataclass
class Run:
    """One search by the product."""

    seconds: float
    process_cpu_seconds: float
    recall: float
    bias: NDArray[np.float64]


def generate(separation: float) -> tuple[NDArray[np.float32], NDArray[np.uint32]]:
    """Logits of a model that has learnt a long-tailed prior and confuses look-alike classes."""
    rng = np.random.default_rng(0)
    prior = np.geomspace(40, 1, CLASSES)
    truth = rng.choice(CLASSES, ROWS, p=prior / prior.sum()).astype(np.uint32)
    likeness = rng.exponential(0.8, (CLASSES, CLASSES)) + 0.5 * np.log(prior)
    np.fill_diagonal(likeness, 0.5 * np.log(prior) + separation)
    logits = 1.3 * rng.standard_normal((ROWS, CLASSES), dtype=np.float32)
    logits += likeness.astype(np.float32)[truth]
    logits[np.arange(ROWS), truth] += rng.normal(0, 2, ROWS)
    return logits, truth


def build() -> str:
    command = "cargo build --release -p host-tables --example bias_search --message-format json"
    output = subprocess.check_output(command.split(), cwd=Path(__file__).parent, text=True)
    programs = (json.loads(line).get("executable") for line in output.splitlines())
    return str(next(program for program in programs if program))


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_product(program: str, folder: str, threads: int) -> Run:
    before = children_cpu_seconds()
    environment = os.environ | {"RAYON_NUM_THREADS": str(threads)}
    result = json.loads(subprocess.check_output([program, folder], env=environment))
    cpu_seconds = children_cpu_seconds() - before
    return Run(result["seconds"], cpu_seconds, result["recall"], np.array(result["bias"]))


def compare(program: str, separation: float, generations: int) -> None:
    logits, truth = generate(separation)
    print(f"{ROWS} rows, {CLASSES} classes, accuracy {(logits.argmax(axis=1) == truth).mean():.3f}")

    # NumPy runs this on one thread, and that thread's CPU time is not inflated by other work.
    start = time.thread_time()
    recall = peer.Recall(logits, truth)
    steps = peer.search(recall, 2020)
    next(steps)
    started = time.thread_time()
    *_, bias = islice(steps, generations)
    seconds = started - start + (time.thread_time() - started) * peer.GENERATIONS / generations
    before, after = recall(np.stack([np.zeros(CLASSES), bias]))
    how = "measured" if generations == peer.GENERATIONS else "extrapolated"
    print(f"  NumPy: {seconds:.2f} s of CPU, {how} from {generations} generations", end="")
    print(f" (recall {before:.5f} to {after:.5f})")

    with tempfile.TemporaryDirectory() as folder:
        logits.astype("<f4").tofile(Path(folder, "logits.f32"))
        truth.astype("<u4").tofile(Path(folder, "truth.u32"))
        for threads in sorted({1, os.cpu_count() or 1}):
            runs = [run_product(program, folder, threads) for _ in range(3)]
            run = min(runs, key=lambda run: run.seconds)
            assert abs(recall(run.bias[None])[0] - run.recall) < 1e-6, "the objectives differ"
            print(
                f"  host, {threads} thread(s): {run.seconds:.3f} s, {seconds / run.seconds:.1f}x"
                f" (recall {run.recall:.5f}; {run.process_cpu_seconds:.2f} s of CPU with loading)"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=20, help="how many NumPy runs, of 400")
    generations = parser.parse_args().generations
    if not 1 <= generations <= peer.GENERATIONS:
        parser.error(f"--generations must be from 1 to {peer.GENERATIONS}")
    program = build()
    for separation in SEPARATIONS:
        compare(program, separation, generations)


if __name__ == "__main__":
    main()

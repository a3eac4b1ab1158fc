"""measure.py HOST [TIMES [AXIS...]]: the commands that do not train, at TIMES the real sizes (10).

Each axis is also measured at a tenth of that. Growth is the ratio of the two processor times, so
over 10 is faster than the job. With TMPDIR=/dev/shm, a disk and its cache have no part in that.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Bengali's rows, Cassava's images and members, and a year of runs. Weights are cut to what a
# disk writes in seconds: their axis shows that memory does not follow them.
REAL = {"rows": 200_840, "images": 36_397, "members": 35, "megabytes": 100, "entries": 1_000}

EVERYWHERE = ["show", "diff", "audit files", "audit scores", "gc", "export", "import"]
COMMANDS = {
    "rows": [*EVERYWHERE, "blend"],
    "images": EVERYWHERE,
    "members": [*EVERYWHERE, "blend", "blend weights", "run --dry-run"],
    "megabytes": ["audit files", "export", "import"],
    "entries": ["runs", "head", *EVERYWHERE, "audit --all"],
}

RECIPE = """plugin = "cassava"
folds = { name = "stratified", count = 5 }
profiles.demo.folds.count = 2

[defaults]
model.backbone.name = "demo_resnet"
weights = "random"
size = 32
batch = 16
augment = [{ name = "resize" }]
evaluate = [{ name = "resize" }]
loss = { name = "cross_entropy" }
optimizer = { name = "adamw" }
stages = [{ name = "main", epochs = 1, schedule = { rate = 3e-3 } }]
"""


def write_recipe(folder: Path, members: int) -> None:
    listed = "".join(f'[[members]]\nname = "m{number}"\n' for number in range(members))
    (folder / "recipe.toml").write_text(RECIPE + listed)


def lines(root: Path) -> dict[str, str]:
    first, second = (it[:16] for it in (root / "registry.toml").read_text().splitlines()[-2:])
    tables = " ".join(f"tables/{file.name}" for file in sorted((root / "tables").iterdir()))
    blend = f"blend --labels data/train.csv --metric accuracy {tables} --method"
    return {
        "runs": "runs",
        "head": "head",
        "show": "show latest",
        "diff": f"diff {first} {second}",
        "audit files": "audit latest --level files --data data",
        "audit scores": "audit latest --data data",
        "audit --all": "audit --all --level files --data data",
        "gc": "gc --dry-run",
        "export": "export latest --out run.tar",
        "import": "import run.tar --root elsewhere",
        "blend": f"{blend} mean",
        "blend weights": f"{blend} weights",
        "run --dry-run": "run recipe.toml --dry-run --device cpu",
    }


def measure(host: str, line: str, root: Path) -> tuple[float, float, float]:
    """Seconds on the clock and on the processor, and the peak in MB."""
    with tempfile.TemporaryFile() as printed:
        began = time.perf_counter()
        child = subprocess.Popen([host, *line.split()], cwd=root, stdout=printed, stderr=printed)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        if status != 0:
            printed.seek(0)
            sys.exit(f"host {line[:80]} failed:\n{printed.read().decode()[-2000:]}")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3


def along(host: str, seed: Path, axis: str, size: int) -> list[tuple[float, float, float]]:
    root = seed.with_name("root")
    # Filled and removed by other processes, since a child's peak memory starts at its parent's.
    fill = Path(__file__).with_name("fill.py")
    subprocess.run([sys.executable, fill, seed, root, axis, str(size)], check=True)
    write_recipe(root, size if axis == "members" else 1)
    line = lines(root)
    figures = [measure(host, line[command], root) for command in COMMANDS[axis]]
    subprocess.run(["rm", "-r", root], check=True)
    return figures


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    host = str(Path(sys.argv[1]).resolve())
    times = float(sys.argv[2]) if len(sys.argv) > 2 else 10
    with tempfile.TemporaryDirectory() as name:
        seed = Path(name) / "seed"
        seed.mkdir()
        write_recipe(seed, 1)
        measure(host, "run recipe.toml --demo --device cpu --root .", seed)
        for axis in sys.argv[3:] or REAL:
            size = round(REAL[axis] * times)
            tenth, whole = (along(host, seed, axis, it) for it in (max(size // 10, 2), size))
            print(f"\n{axis:<16}{max(size // 10, 2):>20,}{size:>20,}  growth")
            for command, few, many in zip(COMMANDS[axis], tenth, whole, strict=True):
                cells = "".join(f"{it[0]:>9.2f} s{it[2]:>6.0f} MB" for it in (few, many))
                print(f"{command:<16}{cells}{many[1] / few[1]:>8.1f}", flush=True)


if __name__ == "__main__":
    main()

"""fill.py SEED ROOT AXIS SIZE: made-up runs that are large along one axis, and pass an audit.

SEED is a root with one small run of Cassava's plugin. The formats are those of docs/formats.md.
"""

import hashlib
import json
import random
import re
import sys
import tomllib
from pathlib import Path
from typing import Any

SMALL = {"rows": 21_397, "images": 100, "members": 2, "megabytes": 1, "entries": 2}
CLASSES, FOLDS = 5, 5
CHECKPOINT_MEGABYTES = 50


class Store:
    def __init__(self, root: Path) -> None:
        self.folder = root / "host-store"

    def path(self, digest: str) -> Path:
        return self.folder / "objects" / digest[:2] / digest

    def put(self, content: str | bytes) -> str:
        content = content.encode() if isinstance(content, str) else content
        digest = hashlib.sha256(content).hexdigest()
        self.path(digest).parent.mkdir(parents=True, exist_ok=True)
        self.path(digest).write_bytes(content)
        return digest

    def json(self, digest: str) -> Any:
        return json.loads(self.path(digest).read_bytes())


def sheet(header: str, rows: list[str]) -> str:
    return "\n".join([header, *rows, ""])


def data(root: Path, store: Store, rows: int, images: int) -> str:
    """Writes the competition's folder, and returns its manifest's digest."""
    labels = sheet("image_id,label", [f"{row}.jpg,{row % CLASSES}" for row in range(rows)])
    files = {"train.csv": labels} | {f"images/{n}.jpg": f"photo {n}" for n in range(images)}
    (root / "data/images").mkdir(parents=True)
    for name, text in files.items():
        (root / "data" / name).write_text(text)
    digests = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in files.items()}
    return store.put(json.dumps(digests))


def table(rows: int, member: int) -> tuple[str, float]:
    """Held-out predictions in which about a tenth is wrong, and their accuracy."""
    scores = [",".join(".8" if it == top else ".05" for it in range(CLASSES)) for top in range(5)]
    right = [f",{it},{it},{it},{scores[it]}" for it in range(CLASSES)]
    lines = [f"{row}.jpg{right[row % CLASSES]}" for row in range(rows)]
    wrong = random.Random(member).sample(range(rows), rows // 10)
    for row in wrong:
        label, said = row % CLASSES, (row + 1) % CLASSES
        lines[row] = f"{row}.jpg,{label},{label},{said},{scores[said]}"
    header = "image_id,fold,label,label_predicted," + ",".join(f"label_{n}" for n in range(CLASSES))
    return sheet(header, lines), (rows - len(wrong)) / rows


def enlarge(record: Any, root: Path, store: Store, size: dict[str, int]) -> float:
    """Puts large files in the place of the record's own, and returns its new score."""
    rows, products = size["rows"], record["products"]
    tasks = {task["name"]: task for task in record["tasks"]}

    def replace(artifact: dict[str, str], content: str) -> None:
        tasks[artifact["task"]]["files"][artifact["file"]] = store.put(content)

    replace(products["folds"], sheet("id,fold", [f"{n}.jpg,{n % FOLDS}" for n in range(rows)]))
    prints = [f"{row}.jpg,{random.getrandbits(256):064x}" for row in range(rows)]
    replace(products["sets"][0]["fingerprints"], sheet("id,fingerprint", prints))

    ensemble = tasks[products["report"]["task"]]["files"]
    report = store.json(ensemble[products["report"]["file"]])
    report["scores"] = []
    (root / "tables").mkdir()
    for member in range(size["members"]):
        (text, score), file = table(rows, member), f"oof-{member}.csv"
        ensemble[file] = store.put(text)
        (root / "tables" / file).hardlink_to(store.path(ensemble[file]))
        report["scores"].append(
            {"name": f"m{member}", "file": file, "value": score, "per_target": [score]}
        )
    replace(products["report"], json.dumps(report))

    training = next(task for task in record["tasks"] if task["name"].startswith("train/"))
    for number in range(size["members"] * FOLDS * 4):
        files = {"weights.safetensors": store.put(random.randbytes(1_000))}
        own = {"name": f"train/{number}", "files": files, "results": list(files)}
        record["tasks"].append(training | own)
    for start in range(0, size["megabytes"], CHECKPOINT_MEGABYTES):
        length = min(CHECKPOINT_MEGABYTES, size["megabytes"] - start) * 1_000_000
        training["files"][f"checkpoint-{start}"] = store.put(random.randbytes(8) * (length // 8))
    return score


def result(record: Any) -> str:
    results = {
        f"{task['name']}/{file}": task["files"][file]
        for task in record["tasks"]
        for file in task["results"]
    }
    lines = "".join(f"{results[name]}  {name}\n" for name in sorted(results))
    return hashlib.sha256(lines.encode()).hexdigest()


def with_fields(entry: str, **fields: object) -> str:
    for name, value in fields.items():
        pattern = rf'(?<= ){name} = ("[^"]*"|\[[^]]*\]|[0-9.]+)'
        entry = re.sub(pattern, f"{name} = {json.dumps(value)}", entry, count=1)
    return entry


def main() -> None:
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    seed, root, size = Path(sys.argv[1]), Path(sys.argv[2]), SMALL | {sys.argv[3]: int(sys.argv[4])}
    random.seed(0)
    store = Store(root)
    for file in seed.glob("host-store/objects/*/*"):
        store.put(file.read_bytes())
    *lines, last = (seed / "registry.toml").read_text().splitlines()
    entry = last.split(" = ", 1)[1]
    record = store.json(tomllib.loads(f"it = {entry}")["it"]["outputs"])
    score = enlarge(record, root, store, size)
    entry = with_fields(entry, score=score, data=data(root, store, size["rows"], size["images"]))

    parents: list[str] = []
    for number in range(size["entries"]):
        # Each run has a record of its own. They differ in their last task, the worst for `diff`.
        record["tasks"][-1]["files"]["weights.safetensors"] = store.put(f"weights {number}")
        outputs = store.put(json.dumps(record))
        entry = with_fields(entry, outputs=outputs, result=result(record), parents=parents)
        parents = [hashlib.sha256(entry.encode()).hexdigest()]
        lines.append(f"{parents[0]} = {entry}")
    (root / "registry.toml").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()

"""plant.py HOST DATA: plants wrong labels in the Cassava data, and counts those that are found."""

import csv
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SHARE = 0.1
CLASSES = 5


def plant(data: Path, folder: Path) -> set[str]:
    """Links the data into the folder with some labels changed, and returns their ids."""
    for name in ("train_images", "test_images", "sample_submission.csv"):
        (folder / name).symlink_to((data / name).resolve())
    with open(data / "train.csv", newline="") as file:
        labels = {row["image_id"]: int(row["label"]) for row in csv.DictReader(file)}
    draws = random.Random(0)
    planted = draws.sample(sorted(labels), round(SHARE * len(labels)))
    for image in planted:
        labels[image] = (labels[image] + draws.randrange(1, CLASSES)) % CLASSES
    with open(folder / "train.csv", "w", newline="") as file:
        csv.writer(file).writerows([("image_id", "label"), *labels.items()])
    return set(planted)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as folder:
        planted = plant(Path(sys.argv[2]), Path(folder))
        host = [sys.argv[1], "--root", root, "--json"]
        # The smallest member whose labels are cleaned; only its teachers matter here.
        student = [
            "--member",
            "resnet18",
            "--fold",
            "0",
            "--set",
            "members.resnet18.stages.*.steps=1",
        ]
        run = [*host, "run", "cassava", "--profile", "quick", "--data", folder, *student]
        subprocess.check_output(run)
        artifacts = json.loads(subprocess.check_output([*host, "show", "latest"]))["artifacts"]
        path = next(it["path"] for it in artifacts if it["name"] == "suspects/suspects.csv")
        with open(path, newline="") as file:
            suspects = [row["id"] for row in csv.DictReader(file)]
    for count in (len(planted) // 2, len(planted), len(suspects)):
        found = len(planted.intersection(suspects[:count]))
        print(f"top {count}: precision {found / count:.2f}, recall {found / len(planted):.2f}")


if __name__ == "__main__":
    main()

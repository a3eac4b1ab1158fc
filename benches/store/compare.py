"""compare.py HOST: times hashing 20,000 photo-sized files, and a registry of 10,000 entries."""

import hashlib
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES, BYTES, ENTRIES = 20_000, 150_000, 10_000


def seconds(command: list[str], folder: Path) -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - began


def best(command: list[str], folder: Path) -> float:
    return min(seconds(command, folder) for _ in range(3))


def lengthen(registry: Path) -> None:
    """Adds copies of the last entry, each naming the one before it."""
    lines = registry.read_text().splitlines()
    run, table = lines[-1].split(" = ", 1)
    for _ in range(ENTRIES):
        table = re.sub(r"parents = \[.*\]", f'parents = ["{run}"]', table)
        run = hashlib.sha256(table.encode()).hexdigest()
        lines.append(f"{run} = {table}")
    registry.write_text("\n".join(lines) + "\n")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    host = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        seconds([host, "run", "bengali", "--demo"], root)
        data = next(root.glob("host-store/demo/*/data"))
        rerun = [host, "run", "bengali", "--profile", "demo", "--data", str(data)]
        without = best(rerun, root)

        (data / "photos").mkdir()
        for number in range(FILES):
            (data / f"photos/{number}.jpg").write_bytes(random.randbytes(BYTES))
        os.sync()
        names = [f"{number}.jpg" for number in range(FILES)]
        openssl = best(["openssl", "dgst", "-sha256", *names], data / "photos")
        seconds(rerun, root)
        unchanged = best(rerun, root) - without

        def cold() -> float:
            (root / "host-store/cache/hashes.json").unlink()
            return seconds(rerun, root)

        hashing = min(cold() for _ in range(3)) - without
        print(f"a rerun {without:.2f} s; the photos add {unchanged:.2f} s unchanged")
        print(f"hashing {hashing:.2f} s, openssl {openssl:.2f} s: {openssl / hashing:.2f}x")

        lengthen(root / "registry.toml")
        for command in (["runs"], ["runs", "--json"], ["show", "latest"]):
            print(f"{' '.join(command)}: {best([host, *command], root):.2f} s")


if __name__ == "__main__":
    main()

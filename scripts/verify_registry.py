"""Checks a registry's ids and parents as docs/formats.md defines them."""

import argparse
import hashlib
import sys
import tomllib


def problems(text: str) -> tuple[int, list[str]]:
    """The number of entries, and all that is wrong with them."""
    parents: dict[str, list[str]] = {}
    found = []
    for number, raw in enumerate(text.split("\n"), start=1):
        line = raw.strip()
        if line in ("", "format = 1", "format = 2", "[runs]") or line.startswith("#"):
            continue
        run_id, _, table = line.partition(" = ")
        if hashlib.sha256(table.encode()).hexdigest() == run_id:
            parents[run_id] = tomllib.loads(f"entry = {table}")["entry"]["parents"]
        else:
            found.append(f"line {number}: the id is not the digest of the entry")
    for run_id, named in parents.items():
        found += [f"{run_id} lacks its parent {it}" for it in named if it not in parents]
    return len(parents), found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", type=argparse.FileType(encoding="utf-8-sig", errors="replace"))
    count, found = problems(parser.parse_args().registry.read())
    if found:
        sys.exit("\n".join(found))
    print(f"{count} entries verified")


if __name__ == "__main__":
    main()

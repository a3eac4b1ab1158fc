#!/usr/bin/env bash
# make.sh FOLDER: writes VERSION.tar.gz here, with the released `host` and `plugins` in FOLDER.
# It holds generated data, a root with a signed run and a prediction of it, and their bundles.
set -euo pipefail
release=$(realpath "$1") here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

python3 - <<'PYTHON'
import pathlib, random, struct

def bitmap(name, label):
    """16 x 16 pixels of noise, tinted by the label."""
    pixels = bytes(random.randrange(4) * 32 + 120 * (at % 3 == label) for at in range(768))
    header = struct.pack("<2sI4xIIiiHH24x", b"BM", 54 + len(pixels), 54, 40, 16, 16, 1, 24)
    path = pathlib.Path("data", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header + pixels)

random.seed(0)
for sheet, split, rows in [("train", "train", 12), ("sample_submission", "test", 3)]:
    for row in range(rows):
        bitmap(f"{split}_images/{row}.bmp", row % 3)
    lines = [f"{row}.bmp,{row % 3 if split == 'train' else 0}\n" for row in range(rows)]
    pathlib.Path("data", f"{sheet}.csv").write_text("image_id,label\n" + "".join(lines))
PYTHON

cat > tiny.toml <<'TOML'
plugin = "cassava"
folds = { name = "holdout", share = 0.25 }

[[members]]
name = "a"
model.backbone.name = "demo_efficientnet"
weights = "random"
size = 32
batch = 3
augment = [{ name = "resize" }, { name = "horizontal_flip", p = 0.5 }]
evaluate = [{ name = "resize" }]
loss = { name = "cross_entropy" }
optimizer = { name = "adamw" }
stages = [
  { name = "statistics", epochs = 10, optimizer.name = "sgd", schedule.rate = 1e-12 },
  { name = "main", epochs = 10, trains = "heads", schedule.rate = 1e-2 },
]
TOML

# The store and the bundle hold the plugin. In place of its megabytes they get an empty library,
# which only links to it.
mkdir empty
ln -s "$release/plugins/libcassava.so" libreleased.so
cc -shared -nostdlib -s -x c /dev/null -o empty/libcassava.so -Wl,--no-as-needed -L. -lreleased
host() { HOST_PLUGINS=empty LD_LIBRARY_PATH=$work "$release/host" "$@" --root root; }

# Kernels that repeat a few values, and that training leaves alone, compress well.
host run tiny.toml --data data --threads 1
host show latest --json > first.json
python3 - <<'PYTHON'
import json, struct

[path] = [it["path"] for it in json.load(open("first.json"))["artifacts"] if "weights" in it["name"]]
content = bytearray(open(path, "rb").read())
start = 8 + struct.unpack_from("<Q", content)[0]
for tensor in json.loads(content[8:start]).values():
    if len(tensor["shape"]) == 4:
        first, last = (start + offset for offset in tensor["data_offsets"])
        content[first:last] = (content[first:last][: 4 * 61] * (last - first))[: last - first]
open("start.safetensors", "wb").write(content)
PYTHON
rm -r root

host run tiny.toml --data data --threads 1 --set weights=start.safetensors
ssh-keygen -q -t ed25519 -N '' -C '' -f key
echo "signer $(cat key.pub)" > allowed_signers
host sign latest --key key
host export latest --out run.tar
host predict latest --data data --out new.csv --probabilities table.csv
host sign latest --key key
host export latest --out prediction.tar
rm -r root/host-store/{cache,locations}
version=$("$release/host" --version)
tar --sort=name --owner=0 --group=0 --numeric-owner -cf - allowed_signers data root ./*.tar |
    gzip -9n > "$here/${version#host }.tar.gz"

"""to_parquet.py FROM TO: a Bengali folder of images, in Kaggle's parquet layout."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

source, target = map(Path, sys.argv[1:])
target.mkdir()
for name in ("train.csv", "sample_submission.csv"):
    shutil.copyfile(source / name, target / name)
for split, parts in (("train", 2), ("test", 1)):
    # By name, which is not the sheets' order.
    files = sorted((source / f"{split}_images").iterdir())
    for part in range(parts):
        own = files[part::parts]
        frame = pd.DataFrame(np.stack([np.asarray(Image.open(file)).ravel() for file in own]))
        frame = frame.rename(columns=str)
        frame.insert(0, "image_id", [file.stem for file in own])
        frame.to_parquet(target / f"{split}_image_data_{part}.parquet")

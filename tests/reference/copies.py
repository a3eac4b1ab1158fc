"""copies.py FROM TO: re-encoded and resized copies of every tenth photo, made by Pillow."""

import sys
from pathlib import Path

from PIL import Image

source, target = map(Path, sys.argv[1:])
target.mkdir(parents=True)
for number, file in enumerate(sorted(source.iterdir())[::10]):
    image = Image.open(file)
    scale, quality, method = [
        (1, 30, Image.Resampling.NEAREST),
        (0.625, 75, Image.Resampling.LANCZOS),
        (0.3, 60, Image.Resampling.BILINEAR),
        (1.25, 85, Image.Resampling.BICUBIC),
    ][number % 4]
    size = (round(image.width * scale), round(image.height * scale))
    image.resize(size, method).save(target / file.name, quality=quality)

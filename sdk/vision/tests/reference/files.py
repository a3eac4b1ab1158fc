"""Writes image files of many kinds, and beside each the raw RGB that Pillow shows for it."""

import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

FOLDER = Path(sys.argv[1])
HEIGHT, WIDTH = 48, 64


def write(name, image, shown=None, **options):
    image.save(FOLDER / name, **options)
    if shown is None:
        opened = ImageOps.exif_transpose(Image.open(FOLDER / name)).convert("RGBA")
        shown = Image.alpha_composite(Image.new("RGBA", opened.size, "white"), opened)
    (FOLDER / f"{name}.rgb").write_bytes(shown.convert("RGB").tobytes())
    (FOLDER / f"{name}.grey").write_bytes(shown.convert("L").tobytes())


ys, xs = np.mgrid[:HEIGHT, :WIDTH]
photo = Image.fromarray(np.uint8(np.dstack([4 * xs, 5 * ys, 250 - 2 * (xs + ys)])))
translucent = photo.copy()
translucent.putalpha(Image.fromarray(np.uint8(255 * xs / (WIDTH - 1))))

write("png-inside.jpg", photo, format="PNG")
write("palette.png", photo.quantize(64))
write("palette-alpha.png", photo.quantize(64), transparency=3)
write("alpha.png", translucent)
write("grey-alpha.png", translucent.convert("LA"))
write("bilevel.png", photo.convert("1"))
write("plain.bmp", photo)
write("palette.bmp", photo.quantize(64))
write("plain.tif", photo)
write("lzw.tif", photo, compression="tiff_lzw")
write("alpha.tif", translucent)
write("bilevel.tif", photo.convert("1"))
write("deflate.tif", photo, compression="tiff_adobe_deflate")
write("jpeg.tif", photo, compression="jpeg")
write("palette.tif", photo.quantize(64))
write("cmyk.tif", photo.convert("CMYK"))
write("lossless.webp", translucent, lossless=True)
write("lossy.webp", photo)
write("baseline.jpg", photo)
write("progressive.jpg", photo, progressive=True)
write("restarts.jpg", photo, restart_marker_blocks=1)
write("grey.jpg", photo.convert("L"))
inks = [*photo.convert("CMYK").split()[:3], Image.fromarray(np.uint8(2 * ys))]
write("cmyk.jpg", Image.merge("CMYK", inks), quality=95)

thumbnail = io.BytesIO()
photo.resize((8, 6)).save(thumbnail, "JPEG")
write("thumbnail.jpg", photo, comment=thumbnail.getvalue())

ramp = np.linspace(0, 65535, HEIGHT * WIDTH).reshape(HEIGHT, WIDTH).astype(np.uint16)
for name in ("ramp16.png", "ramp16.tif"):
    write(name, Image.fromarray(ramp), Image.fromarray(np.uint8(np.round(ramp / 257))))

for orientation in range(1, 9):
    exif = Image.Exif()
    exif[0x0112] = orientation
    for extension in ("jpg", "png", "tif"):
        write(f"turned-{orientation}.{extension}", photo, exif=exif)
    write(f"turned-{orientation}.webp", photo, exif=exif, lossless=True)

"""Writes what Albumentations and OpenCV make of each step and view, listed in `cases.json`."""

import json
import sys
import warnings
from pathlib import Path

import albumentations as A
import cv2
import numpy as np
from albumentations.augmentations.geometric import functional as geometric
from albumentations.augmentations.pixel import functional as pixel
from draws import Draws
from scipy.ndimage import gaussian_filter

FOLDER = Path(sys.argv[1])
BORDERS = [
    ("reflect", cv2.BORDER_REFLECT_101, 0),
    ("replicate", cv2.BORDER_REPLICATE, 0),
    ({"fill": 200}, cv2.BORDER_CONSTANT, 200),
]
cases = []


def picture(height, width, channels):
    """Smooth colour, hard edges, black, white and grain."""
    random = np.random.default_rng(height)
    image = cv2.resize(random.uniform(-40, 295, (7, 9, 3)), (width, height))
    image[height // 4 : height // 2, width // 3 : width // 2] = (250, 20, 90)
    image = (image + random.normal(0, 6, image.shape)).clip(0, 255).astype(np.uint8)
    image[-12:-6, 5:25], image[6:12, -25:-5] = 0, 255
    return image if channels == 3 else image[..., 1].copy()


def save(image):
    name = f"{len(list(FOLDER.iterdir()))}.png"
    cv2.imwrite(str(FOLDER / name), image[..., ::-1] if image.ndim == 3 else image)
    return name


def case(image, expected, seed=0, **subject):
    files = {"input": save(image), "expected": save(expected)}
    cases.append({**files, "channels": np.atleast_3d(image).shape[2], "seed": seed, **subject})


def step(image, name, expected, seed=0, **fields):
    if isinstance(expected, A.BasicTransform):
        expected.p = 1
        expected = A.Compose([expected])(image=image)["image"]
    case(image, expected, seed, step={"name": name, **fields})


def twice(value):
    return (value, value)


def warp(image, degrees, scale=1.0, shift=(0, 0), mode=cv2.BORDER_CONSTANT, fill=0):
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, scale)
    matrix[:, 2] += (shift[0] * width, shift[1] * height)
    return cv2.warpAffine(image, matrix, (width, height), borderMode=mode, borderValue=(fill,) * 3)


def remap(image, xs, ys, mode, fill):
    xs, ys = np.float32(xs), np.float32(ys)
    return cv2.remap(image, xs, ys, cv2.INTER_LINEAR, borderMode=mode, borderValue=(fill,) * 3)


def sizing(image):
    height, width = image.shape[:2]
    for size in [(40, 57), (150, 200), (64, 180)]:
        step(image, "resize", A.Resize(*size), size=size)
    for size in [(40, 57), (32, 32), (150, 200)]:
        expected = A.Resize(*size, interpolation=cv2.INTER_AREA)
        step(image, "resize", expected, size=size, interpolation="area")
    step(image, "resize_short_side", A.SmallestMaxSize(50), size=50)
    step(image, "random_scale", A.RandomScale(twice(-0.07)), scale=twice(0.93))
    padded = A.PadIfNeeded(120, 140, border_mode=cv2.BORDER_CONSTANT, fill=253)
    step(image, "pad", padded, size=(120, 140), fill=253)
    step(image, "center_crop", A.CenterCrop(50, 61), size=(50, 61))

    draws = Draws(0)
    top, left = draws.below(height - 49), draws.below(width - 60)
    step(image, "random_crop", image[top : top + 50, left : left + 61], size=(50, 61))

    draws = Draws(0)
    draws.bits(), draws.bits()
    area = 0.3 * height * width
    rows, columns = round((area / 1.25) ** 0.5), round((area * 1.25) ** 0.5)
    top, left = draws.below(height - rows + 1), draws.below(width - columns + 1)
    expected = cv2.resize(image[top : top + rows, left : left + columns], (80, 80))
    step(image, "random_resized_crop", expected, size=80, area=twice(0.3), ratio=twice(1.25))
    for ratio in [(0.4, 0.5), (2, 3)]:
        no_fit = A.RandomResizedCrop((80, 80), scale=(1, 1), ratio=ratio)
        step(image, "random_resized_crop", no_fit, size=80, area=(1, 1), ratio=ratio)


def moves(image):
    step(image, "horizontal_flip", A.HorizontalFlip())
    step(image, "vertical_flip", A.VerticalFlip())
    step(image, "transpose", A.Transpose())
    for turns, seed in {Draws(seed).below(4): seed for seed in range(40)}.items():
        step(image, "quarter_turns", np.rot90(image, turns), seed)


def piecewise_maps(height, width, draws):
    """Each triangle of the grid gets the affine map that OpenCV fits to its moved corners."""
    sigma = draws.uniform(0.03, 0.05)
    xs, ys = np.linspace(0, width - 1, 4), np.linspace(0, height - 1, 4)
    grid = np.float32([(x, y) for y in ys for x in xs])
    moved = np.float32(
        grid + [(draws.normal(), draws.normal()) for _ in grid] * np.array([width, height]) * sigma
    )
    pixels = np.dstack([*np.meshgrid(range(width), range(height)), np.ones((height, width))])
    maps = np.zeros((height, width, 2))
    for corner in (0, 1, 2, 4, 5, 6, 8, 9, 10):
        for triangle in ([corner, corner + 1, corner + 5], [corner, corner + 4, corner + 5]):
            shares = pixels @ np.linalg.inv(np.c_[grid[triangle], np.ones(3)])
            inside = (shares > -1e-6).all(axis=2)
            maps[inside] = (
                pixels[inside] @ cv2.getAffineTransform(grid[triangle], moved[triangle]).T
            )
    return maps[..., 0], maps[..., 1]


def warps(image, border, mode, fill):
    shape = height, width = image.shape[:2]
    for degrees in (4, -200):
        rotated = A.Rotate(twice(degrees), border_mode=mode, fill=fill)
        step(image, "rotate", rotated, degrees=twice(degrees), border=border)
    draws = Draws(0)
    degrees, scale = draws.uniform(-45, 45), draws.uniform(0.2, 0.4)
    shift = [draws.uniform(-0.0625, 0.0625) for _ in "xy"]
    expected = warp(image, degrees, scale, shift, mode, fill)
    step(image, "affine", expected, scale=(0.2, 0.4), border=border)
    for strength in (-0.8, 0.05, 0.8):
        camera = np.array([[width, 0, (width - 1) / 2], [0, height, (height - 1) / 2], [0, 0, 1]])
        lens = np.array([strength, strength, 0, 0])
        maps = cv2.initUndistortRectifyMap(camera, lens, None, camera, shape[::-1], cv2.CV_32FC1)
        bent = remap(image, *maps, mode, fill)
        step(image, "optical_distortion", bent, strength=twice(strength), border=border)

    draws = Draws(0)
    steps = [[1 + draws.uniform(-0.3, 0.3) for _ in range(6)] for _ in "xy"]
    expected = remap(image, *geometric.generate_grid(shape, *steps, 5), mode, fill)
    step(image, "grid_distortion", expected, border=border)

    expected = remap(image, *piecewise_maps(height, width, Draws(0)), mode, fill)
    step(image, "piecewise_affine", expected, border=border)

    draws = Draws(0)
    noise = np.reshape([draws.uniform(-1, 1) for _ in range(2 * height * width)], (2, *shape))
    right, down = (30 * gaussian_filter(field, 7, mode="mirror") for field in noise)
    xs, ys = np.meshgrid(range(width), range(height))
    step(image, "elastic", remap(image, xs + right, ys + down, mode, fill), border=border)


def colors(image):
    for brightness, contrast in [(0.1, -0.13), (-0.07, 0.2)]:
        expected = A.RandomBrightnessContrast(twice(brightness), twice(contrast))
        fields = {"brightness": twice(brightness), "contrast": twice(contrast)}
        step(image, "brightness_contrast", expected, **fields)
    for percent in (80, 117):
        step(image, "gamma", A.RandomGamma(twice(percent)), gamma=twice(percent / 100))
    for hue, saturation, value in [(17, -12, 9), (-20, 20, -15), (0, 0, 0)]:
        shifts = {"hue": twice(hue), "saturation": twice(saturation), "value": twice(value)}
        step(image, "hue_saturation_value", A.HueSaturationValue(*shifts.values()), **shifts)
    for clip, tiles in [(0.4, 1), (2, 1), (1.5, 8), (4, 8), (0, 3)]:
        expected = pixel.clahe(image, clip, twice(tiles))
        step(image, "clahe", expected, clip=twice(clip), tiles=tiles)
    if image.ndim == 3:
        step(image, "grayscale", A.ToGray())
        draws = Draws(0)
        step(image, "rgb_shift", A.RGBShift(*(twice(round(draws.uniform(-20, 20))) for _ in "rgb")))


def filters(image):
    for side in (3, 5, 7):
        step(image, "box_blur", A.Blur(twice(side)), kernels=[side])
        step(image, "median_blur", A.MedianBlur(twice(side)), kernels=[side])
        step(image, "gaussian_blur", cv2.GaussianBlur(image, twice(side), 0), kernels=[side])
    for seed in range(30):
        draws = Draws(seed)
        side = (3, 5, 7)[draws.below(3)]
        x0, x1, y0 = (draws.below(side) for _ in range(3))
        y1 = (y0 + 1 + draws.below(side - 1)) % side if x0 == x1 else draws.below(side)
        kernel = cv2.line(np.zeros(twice(side), np.uint8), (x0, y0), (x1, y1), 1)
        step(image, "motion_blur", cv2.filter2D(image, -1, kernel / kernel.sum()), seed)
    blend = twice(0.37)
    step(image, "sharpen", A.Sharpen(blend, twice(0.8)), blend=blend, lightness=twice(0.8))
    step(image, "emboss", A.Emboss(blend, twice(0.6)), blend=blend, strength=twice(0.6))
    blurred = cv2.GaussianBlur(np.float32(image), (61, 61), 10)
    expected = cv2.addWeighted(np.float32(image), 4, blurred, -4, 128, dtype=cv2.CV_8U)
    step(image, "ben_graham", expected)


def masked(image, radius):
    height, width = image.shape[:2]
    ys, xs = np.mgrid[:height, :width]
    image = image.copy()
    image[np.hypot(xs - (width - 1) / 2, ys - (height - 1) / 2) > radius] = 0
    return image


def framing(image):
    height, width = image.shape[:2]
    step(image, "corner_mask", masked(image, 0.6 * width / 2), diameter=0.6)
    step(
        image, "circle_crop", masked(A.CenterCrop(height, height)(image=image)["image"], height / 2)
    )
    framed = cv2.copyMakeBorder(image, 3, 9, 14, 0, cv2.BORDER_CONSTANT, value=(7, 7, 7))
    step(framed, "trim_border", image)


def ink_crop(page):
    ink = 255 - page.astype(int)
    ink = np.uint8(255 * ink // ink.max())
    ys, xs = np.nonzero(ink[5:-5, 5:-5] > 80)
    if len(ys):
        ink = ink[max(ys.min() - 10, 0) : ys.max() + 10, max(xs.min() - 13, 0) : xs.max() + 13]
    ink[ink < 28] = 0
    side = max(ink.shape) + 16
    return cv2.resize(
        np.pad(ink, [twice((side - length) // 2) for length in ink.shape]), (128, 128)
    )


def handwriting():
    for start, end in [((70, 40), (151, 100)), ((0, 0), (235, 136)), ((0, 1), (235, 1))]:
        page = np.random.default_rng(0).integers(225, 256, (137, 236), dtype=np.uint8)
        cv2.line(page, start, end, 30, 3, cv2.LINE_AA)
        step(page, "ink_crop", ink_crop(page), size=128)


def views(image):
    for flip, axes in {"none": (), "horizontal": 1, "vertical": 0, "both": (0, 1)}.items():
        case(image, np.flip(image, axes), view={"flip": flip})
        case(image, np.flip(image.swapaxes(0, 1), axes), view={"flip": flip, "transpose": True})
    case(image, warp(image, -10), view={"rotate": -10})
    case(image, warp(image[:, ::-1], 0, 1.1), view={"zoom": 1.1, "flip": "horizontal"})


warnings.simplefilter("ignore")
cv2.setNumThreads(1)
for sample in (picture(97, 131, 3), picture(96, 128, 1)):
    for group in (sizing, moves, colors, filters, framing):
        group(sample)
    for rule in BORDERS:
        warps(sample, *rule)
views(picture(64, 64, 3))
handwriting()
(FOLDER / "cases.json").write_text(json.dumps(cases))

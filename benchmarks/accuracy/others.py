"""Images that hold no digit: scribbles, and photos of other things."""

from collections.abc import Callable
from importlib.resources import files

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from benchmarks.accuracy.scenes import clean
from benchmarks.accuracy.sets import Sample, jpeg_of, png_of, thinned
from inkdigit_engine.decode import decode

_COUNT = 400
# The photos that come in scikit-image's wheel.
_PHOTOS = (
    "astronaut.png brick.png camera.png cell.png chelsea.png clock_motion.png coffee.png coins.png "
    "grass.png gravel.png hubble_deep_field.jpg ihc.png microaneurysms.png moon.png "
    "motorcycle_left.png page.png retina.jpg rocket.jpg text.png horse.png"
)
_STEPS = np.linspace(0, 1, 400)


def pictures(limit: int | None = None) -> list[Sample]:
    """Return each photo whole, and crops of it down to an eighth of its side."""
    photos = [
        decode((files("skimage.data") / name).read_bytes()).pixels for name in _PHOTOS.split()
    ]
    samples = []
    for seed in thinned(range(_COUNT), limit):
        rng, photo = np.random.default_rng(seed), photos[seed * len(photos) // _COUNT]
        if seed * len(photos) % _COUNT:
            rows, columns = min(photo.shape[:2]) / rng.uniform(1.3, 8) * rng.uniform(1, 1.3, 2)
            top, left = (rng.random(2) * (np.array(photo.shape[:2]) - (rows, columns))).astype(int)
            photo = photo[top : top + int(rows), left : left + int(columns)]
        rgb = cv2.cvtColor(photo, cv2.COLOR_GRAY2RGB) if photo.ndim == 2 else photo
        samples.append(Sample(jpeg_of(rgb, rng), ""))
    return samples


def scribbles(limit: int | None = None) -> list[Sample]:
    """Return the marks of an idle or a crossing-out pen: half as drawings and half as photos."""
    samples = []
    for seed in thinned(range(_COUNT), limit):
        rng = np.random.default_rng(seed)
        path = _SCRIBBLES[rng.integers(len(_SCRIBBLES))](rng) * np.exp(2j * np.pi * rng.random())
        points = np.stack([path.real, path.imag], axis=1)
        points = 10 + (points - points.min(axis=0)) * 180 / np.ptp(points, axis=0).max()
        canvas = np.zeros((points.max(axis=0)[::-1] + 10).astype(int), np.uint8)
        pen = int(rng.integers(3, 12))
        cv2.polylines(canvas, [points.astype(np.int32)], False, (255,), pen, cv2.LINE_AA)
        drawn = rng.random() < 0.5
        image = (
            png_of(255 - canvas) if drawn else jpeg_of(clean(canvas / np.float32(255), seed), rng)
        )
        samples.append(Sample(image, ""))
    return samples


def _drift(rng: Generator, smoothness: float) -> NDArray[np.complex128]:
    x, y = gaussian_filter1d(rng.standard_normal((2, len(_STEPS))), smoothness, mode="wrap")
    drift: NDArray[np.complex128] = (x + 1j * y) / np.std([x, y])
    return drift


def _wander(rng: Generator) -> NDArray[np.complex128]:
    return _drift(rng, rng.uniform(6, 18))


def _zigzag(rng: Generator) -> NDArray[np.complex128]:
    swing = np.abs(_STEPS * rng.uniform(5, 14) % 2 - 1)
    return rng.uniform(0.6, 2) * _STEPS + 1j * swing + 0.06 * _drift(rng, 15)


def _coil(rng: Generator) -> NDArray[np.complex128]:
    loops = np.exp(2j * np.pi * rng.uniform(3, 7) * _STEPS)
    return rng.uniform(2, 6) * _STEPS + loops + 0.15 * _drift(rng, 15)


def _spiral(rng: Generator) -> NDArray[np.complex128]:
    return _STEPS * np.exp(2j * np.pi * rng.uniform(2.2, 5) * _STEPS) + 0.04 * _drift(rng, 15)


def _slashes(rng: Generator) -> NDArray[np.complex128]:
    x, y = rng.random((2, rng.integers(6, 14)))
    corners: NDArray[np.complex128] = x + 1j * y
    return corners


_SCRIBBLES: list[Callable[[Generator], NDArray[np.complex128]]] = [
    _wander,
    _zigzag,
    _coil,
    _spiral,
    _slashes,
]

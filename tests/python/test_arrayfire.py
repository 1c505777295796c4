"""ArrayFire's gold files, at their own tolerance."""

import math

import numpy as np
import pytest
from conftest import need

import beltvision as bv


def read_test(path):
    """The inputs as [d3, d2, d1, d0], and the flat golds."""
    numbers = iter(np.array(path.read_text().split(), float))

    def take(count):
        return np.fromiter(numbers, float, int(count))

    shapes = [take(4).astype(int)[::-1] for _ in range(int(next(numbers)))]
    lengths = take(next(numbers))
    return [take(shape.prod()).reshape(shape) for shape in shapes], [take(length) for length in lengths]


@pytest.mark.parametrize("method", ["nearest", "lower", "bilinear"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
def test_perspective(on, cases, method, dtype):
    folder = cases / "arrayfire/transform"
    image = need("PIL.Image")
    scene = (np.float32(image.open(folder / "tux_scene.png").convert("RGB")) @ np.float32([0.2989, 0.587, 0.114])).T
    gold = np.array(image.open(folder / f"tux_scene_{method}.png").convert("L"), float).T
    for name, inverse in (("tux_tmat_inverse", True), ("tux_tmat", False)):
        matrix = read_test(folder / f"{name}.test")[0][0].ravel().tolist()
        result = on(bv.warp, scene.astype(dtype), matrix, gold.shape[::-1], method, "cut", inverse)
        assert np.mean(abs(np.floor(result) - gold) > 1.1) <= 1e-4


@pytest.mark.parametrize("name", ["rotate1", "rotate2", "rotatelinear1", "rotatelinear2"])
def test_rotation(on, cases, name):
    (image,), golds = read_test(cases / f"arrayfire/rotate/{name}.test")
    height, width = image.shape[2:]
    method, border, tolerance = ("bilinear", "cut", 0.02) if "linear" in name else ("nearest", "constant", 0.005)
    for i, gold in enumerate(golds):
        angle = np.float32(math.radians([180, 90, 45, -45, 60, 30, 15, 10, 1, 360, -180, 0][i // 2]))
        cos, sin = np.cos(angle), np.sin(angle)
        enlarged = int(width * abs(cos) + height * abs(sin)), int(height * abs(cos) + width * abs(sin))
        size = (width, height) if i % 2 else enlarged
        turn = np.array([[cos, sin], [-sin, cos]], float)
        shift = (np.array([width, height]) - 1) / 2 - turn @ (np.array(size) - 1) / 2
        matrix = np.c_[turn, shift].round(3).tolist()  # the golds hold this rounding
        result = on(bv.warp, np.float32(image[0, ..., None]), matrix, size, method, border, inverse=True)
        assert np.mean(abs(result.ravel() - gold) > 1e-3) < tolerance, i


def test_batches(on, cases):
    inputs, golds = read_test(cases / "arrayfire/transform/transform_batching.test")
    pairs = "00 01 10 11 02 04 03 20 22 24 23 30 33 34 32 40 42 44 43 55 66".split()  # noqa: SIM905
    for pair, gold in zip(pairs, golds, strict=True):
        images, matrices = np.float32(inputs[int(pair[0])][..., None]), inputs[7 + int(pair[1])]
        result = on(bv.warp, images, matrices, (35, 40), "nearest", "cut", inverse=True)
        assert np.array_equal(result.ravel(), gold), pair

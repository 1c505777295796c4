"""Warps. Pixel centres are whole numbers, x runs right and y down."""

import math
from collections.abc import Sequence
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _native
from ._arrays import ArrayT, Space, dtype_of, to_host

Method = Literal["nearest", "lower", "bilinear", "bicubic"]
Border = Literal["constant", "replicate", "cut"]
_SAMPLES = ("uint8", "uint16", "float32", "float64")


class Lens:
    """A lens as OpenCV calibrates it. The corrected picture keeps the camera matrix."""

    def __init__(self, camera_matrix: ArrayLike, distortion: ArrayLike, fisheye: bool = False) -> None:
        matrix = to_host(camera_matrix, "camera_matrix")
        _checks.shape(matrix.size == 9, matrix, "camera_matrix", "[3, 3]")
        coefficients = to_host(distortion, "distortion").ravel().tolist()
        self._numbers = (matrix.ravel().tolist(), coefficients, bool(fisheye))
        self._native = _native.Lens.of(*self._numbers)

    def __reduce__(self) -> tuple[Any, ...]:
        return Lens, self._numbers


def _size_of(image: Any) -> tuple[int, int]:
    image = Space.of(image, "image").take(image, "image", _SAMPLES)
    _checks.shape(image.ndim >= 2, image, "image", "[H, W], [H, W, C] or a batch [..., H, W, C]")
    height, width = image.shape if image.ndim == 2 else image.shape[-3:-1]
    return width, height


def _matrix_rows(matrix: ArrayLike) -> Any:
    numbers = to_host(matrix, "matrix")
    if numbers.shape[-2:] in ((2, 3), (3, 3)):
        return numbers.reshape(*numbers.shape[:-2], 3 * numbers.shape[-2])
    _checks.shape(numbers.shape[-1:] in ((6,), (9,)), numbers, "matrix", "[2, 3], [3, 3], 6 or 9 numbers, or a batch")
    return numbers


def warp(
    image: ArrayT,
    matrix: ArrayLike,
    size: Sequence[int] | None = None,
    method: Method = "bilinear",
    border: Border = "constant",
    inverse: bool = False,
    *,
    border_value: float | Sequence[float] = 0,
    lens: Lens | None = None,
) -> ArrayT:
    """Warps [H, W], [H, W, C] or a batch [..., H, W, C] to `size`, which is (width, height).

    `matrix` maps input to output, unless `inverse`. Batches of images and of matrices broadcast against each other.
    With a `lens`, the matrix applies to the corrected picture.
    """
    if not isinstance(lens, Lens | None):
        raise TypeError(f"lens is a {type(lens).__name__}. Give beltvision.Lens(camera_matrix, distortion).")
    width, height = _size_of(image)
    out_width, out_height = (width, height) if size is None else _checks.pair(size, "size", least=0)
    space = Space.of(image, "image")
    source = space.take(image, "image", _SAMPLES)
    rows = _matrix_rows(matrix)
    images, channels = tuple(source.shape[:-3]), tuple(source.shape[2:][-1:])
    try:
        batch = np.broadcast_shapes(images, rows.shape[:-1])
    except ValueError:
        raise ValueError(
            f"A batch of {list(images)} images does not broadcast with one of {list(rows.shape[:-1])} matrices. "
            "For every image with every matrix, give image[:, None]."
        ) from None

    depth = math.prod(channels)
    target = space.empty((math.prod(batch), out_height, out_width, depth), dtype_of(source))
    _native.warp(
        space.queue(),
        space.export(source.reshape(math.prod(images), height, width, depth)),
        space.export(target),
        np.broadcast_to(np.arange(math.prod(images)).reshape(images), batch).ravel().tolist(),
        np.ascontiguousarray(np.broadcast_to(rows, (*batch, rows.shape[-1])).reshape(-1, rows.shape[-1])),
        bool(inverse),
        _checks.choice(_native.Method, method, "method"),
        _checks.choice(_native.Border, border, "border"),
        to_host(border_value, "border_value").ravel().tolist(),
        lens._native if lens else None,
    )
    return cast(ArrayT, space.give(target.reshape(*batch, out_height, out_width, *channels)))


def rotate(
    image: ArrayT,
    degrees: float,
    expand: bool = False,
    method: Method = "bilinear",
    *,
    border: Border = "constant",
    border_value: float | Sequence[float] = 0,
) -> ArrayT:
    """Turns clockwise on screen about the centre. With `expand`, the output holds the whole picture."""
    size = _size_of(image)
    target = _native.rotated_size(float(degrees), size) if expand and 0 not in size else size
    to_source = _native.rotation_map(float(degrees), size, target)
    return warp(image, to_source, target, method, border, inverse=True, border_value=border_value)


def rectify(
    image: ArrayT,
    corners: ArrayLike,
    size: Sequence[int] | None = None,
    method: Method = "bilinear",
    *,
    border: Border = "constant",
    border_value: float | Sequence[float] = 0,
) -> ArrayT:
    """Makes four (x, y) the output's top left, top right, bottom right and bottom left pixels."""
    points = to_host(corners, "corners")
    _checks.shape(points.shape in ((4, 2), (8,)), points, "corners", "[4, 2]")
    numbers = points.ravel().tolist()
    target = _native.size_between(numbers) if size is None else _checks.pair(size, "size", least=0)
    to_source = _native.corners_map(numbers, target)
    return warp(image, to_source, target, method, border, inverse=True, border_value=border_value)

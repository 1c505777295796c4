"""Warps. Pixel centres are whole numbers, x runs right and y down."""

import functools
import math
from collections.abc import Sequence
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _checks, _native
from ._arrays import REALS, ArrayT, Space, dtype_of, to_host, torch_ops

Method = Literal["nearest", "lower", "bilinear", "bicubic"]
Border = Literal["constant", "replicate", "cut"]
_SAMPLES = ("uint8", "uint16", "float32", "float64")
_MATRICES = ((2, 3), (3, 3))
_ONE_MATRIX = (*_MATRICES, (6,), (9,))
_IMAGE_SHAPES = "[H, W], [H, W, C] or a batch [..., H, W, C]"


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


def size_in(shape: Sequence[int]) -> tuple[int, int]:
    height, width = shape if len(shape) == 2 else shape[-3:-1]
    return width, height


def _size_of(image: Any) -> tuple[int, int]:
    image = Space.of(image, "image").take(image, "image", _SAMPLES)
    _checks.shape(image.ndim >= 2, image, "image", _IMAGE_SHAPES)
    return size_in(image.shape)


def _matrix_rows(matrix: ArrayLike) -> Any:
    numbers = to_host(matrix, "matrix")
    if numbers.shape[-2:] in _MATRICES:
        return numbers.reshape(*numbers.shape[:-2], 3 * numbers.shape[-2])
    _checks.shape(numbers.shape[-1:] in ((6,), (9,)), numbers, "matrix", "[2, 3], [3, 3], 6 or 9 numbers, or a batch")
    return numbers


@functools.lru_cache(maxsize=64)
def _warped_shape(shape: tuple[int, ...], size: tuple[int, int] | None) -> tuple[int, ...]:
    width, height = size or size_in(shape)
    return (*shape[:-3], height, width, *shape[2:][-1:])


def _border_values(values: ArrayLike) -> Any:
    return [values] if type(values) in (int, float) else to_host(values, "border_value").ravel().tolist()


class Plan:
    """A warp of images of one shape."""

    def __init__(
        self,
        shape: Sequence[int],
        matrix: ArrayLike,
        size: Sequence[int],
        method: str,
        border: str,
        inverse: bool,
        border_value: ArrayLike = 0,
        lens: Lens | None = None,
    ) -> None:
        rows = _matrix_rows(matrix)
        images, channels = tuple(shape[:-3]), tuple(shape[2:][-1:])
        try:
            batch = np.broadcast_shapes(images, rows.shape[:-1])
        except ValueError:
            raise ValueError(
                f"A batch of {list(images)} images does not broadcast with one of {list(rows.shape[:-1])} matrices. "
                "For every image with every matrix, give image[:, None]."
            ) from None
        (width, height), (out_width, out_height) = size_in(shape), size
        self._shape, self._warped_shape = tuple(shape), (*batch, out_height, out_width, *channels)
        self._flat = (math.prod(images), height, width, math.prod(channels))
        self._warped_flat = (math.prod(batch), out_height, out_width, math.prod(channels))
        self._native = _native.Warp.of(
            ((width, height), size),
            np.broadcast_to(np.arange(math.prod(images)).reshape(images), batch).ravel().tolist(),
            np.ascontiguousarray(np.broadcast_to(rows, (*batch, rows.shape[-1])).reshape(-1, rows.shape[-1])),
            bool(inverse),
            _checks.choice(_native.Method, method, "method"),
            _checks.choice(_native.Border, border, "border"),
            _border_values(border_value),
            lens._native if lens else None,
        )

    def run(self, space: Space, source: Any) -> Any:
        target = space.empty(self._warped_flat, dtype_of(source))
        self._native.run(space.queue(), space.export(source.reshape(self._flat)), space.export(target))
        return target.reshape(self._warped_shape)

    def gradient(self, grad: Any) -> Any:
        """The image's gradient, from that of the warped one."""
        space = Space.of(grad, "grad")
        warped = space.take(grad, "grad", REALS).reshape(self._warped_flat)
        sums = space.empty(self._flat, dtype_of(warped))
        sums[...] = 0
        self._native.add_gradient(space.queue(), space.export(sums), space.export(warped))
        return sums.reshape(self._shape)


def rotation(size: tuple[int, int], degrees: float, expand: bool) -> tuple[list[float], Sequence[int]]:
    """The map from output to input, and the output's size."""
    target = _native.rotated_size(float(degrees), size) if expand and 0 not in size else size
    return _native.rotation_map(float(degrees), size, target), target


def rectification(corners: ArrayLike, size: Sequence[int] | None) -> tuple[list[float], Sequence[int]]:
    """The map from output to input, and the output's size."""
    points = to_host(corners, "corners")
    _checks.shape(points.shape in ((4, 2), (8,)), points, "corners", "[4, 2]")
    numbers = points.ravel().tolist()
    target = _native.size_between(numbers) if size is None else _checks.pair(size, "size", least=0)
    return _native.corners_map(numbers, target), target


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
    if lens is not None and not isinstance(lens, Lens):
        raise TypeError(f"lens is a {type(lens).__name__}. Give beltvision.Lens(camera_matrix, distortion).")
    if ops := torch_ops(image, matrix):
        return cast(
            ArrayT, ops.warp(image, matrix, size, method, border, inverse, border_value=border_value, lens=lens)
        )
    space = Space.of(image, "image")
    source = space.take(image, "image", _SAMPLES)
    shape = source.shape
    _checks.shape(len(shape) >= 2, source, "image", _IMAGE_SHAPES)
    wanted = None if size is None else _checks.pair(size, "size", least=0)
    numbers = to_host(matrix, "matrix")
    if len(shape) > 4 or numbers.shape not in _ONE_MATRIX:
        plan = Plan(shape, numbers, wanted or size_in(shape), method, border, inverse, border_value, lens)
        return cast(ArrayT, space.give(plan.run(space, source)))
    # With nothing to broadcast, a plan would take several times as long as the warp of a small image.
    target = space.empty(_warped_shape(shape, wanted), dtype_of(source))
    _native.warp(
        space.queue(),
        space.export(source),
        space.export(target),
        numbers.ravel().tolist(),
        bool(inverse),
        _checks.choice(_native.Method, method, "method"),
        _checks.choice(_native.Border, border, "border"),
        _border_values(border_value),
        lens._native if lens else None,
    )
    return cast(ArrayT, space.give(target))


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
    if ops := torch_ops(image):
        return cast(ArrayT, ops.rotate(image, degrees, expand, method, border=border, border_value=border_value))
    to_source, target = rotation(_size_of(image), degrees, expand)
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
    if ops := torch_ops(image, corners):
        return cast(ArrayT, ops.rectify(image, corners, size, method, border=border, border_value=border_value))
    to_source, target = rectification(corners, size)
    return warp(image, to_source, target, method, border, inverse=True, border_value=border_value)

"""Rotated boxes.

A box is (cx, cy, w, h, angle), in radians clockwise on screen. A 3D box is (x, y, z, dx, dy, dz, heading), about its
centre. One with a side of 0 or less, or that is not finite, overlaps nothing.
"""

from collections.abc import Sequence
from typing import Any, cast

from . import _checks, _native
from ._arrays import REALS, ArrayT, DLPack, Space, dtype_of, torch_ops

_INTEGERS = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64")


def _rows(space: Space, array: object, name: str, columns: int, dtypes: Sequence[str] = REALS) -> Any:
    boxes = space.take(array, name, dtypes)
    if boxes.ndim == 2 and boxes.shape[1] == columns:
        return space.packed(boxes)
    _checks.shape(boxes.shape == (0,), boxes, name, f"[N, {columns}]")
    return boxes.reshape(0, columns)


def _one_each(space: Space, array: object, name: str, count: int, dtypes: Sequence[str]) -> Any:
    values = space.take(array, name, dtypes)
    _checks.shape(values.shape == (count,), values, name, f"one for each box, [{count}]")
    return values


def _iou(a: ArrayT, b: DLPack, aligned: bool, columns: int) -> ArrayT:
    if ops := torch_ops(a, b):
        return cast(ArrayT, ops.box_iou(a, b, aligned, columns))
    space = Space.of(a, "a")
    first = _rows(space, a, "a", columns)
    second = _rows(space, b, "b", columns, [dtype_of(first)])
    result = space.empty((len(first),) if aligned else (len(first), len(second)), dtype_of(first))
    _native.box_iou(space.queue(), space.export(first), space.export(second), space.export(result))
    return cast(ArrayT, space.give(result))


def _nms(boxes: ArrayT, scores: DLPack, threshold: float, labels: DLPack | None, columns: int, upright: bool) -> ArrayT:
    if ops := torch_ops(boxes, scores):
        return cast(ArrayT, ops.nms(boxes, scores, threshold, labels, columns, upright))
    space = Space.of(boxes, "boxes")
    rows = _rows(space, boxes, "boxes", columns)
    count = rows.shape[0]
    ranks = _one_each(space, scores, "scores", count, REALS)
    if labels is not None:
        labels = space.packed(_one_each(space, labels, "labels", count, _INTEGERS), "int64")
    if rows.dtype != ranks.dtype:
        rows, ranks = space.packed(rows, "float64"), space.packed(ranks, "float64")
    kept = space.empty((count,), "int64")
    found = _native.nms(
        space.queue(),
        space.export(rows),
        space.export(space.packed(ranks)),
        None if labels is None else space.export(labels),
        float(threshold),
        bool(upright),
        space.export(kept),
    )
    return cast(ArrayT, space.give(kept if found == count else kept[:found]))


def box_iou(a: ArrayT, b: DLPack, aligned: bool = False) -> ArrayT:
    """The IoU of [N, 5] and [M, 5] boxes as [N, M], or with `aligned`, of each with its partner as [N]."""
    return _iou(a, b, aligned, 5)


def box_iou_3d(a: ArrayT, b: DLPack, aligned: bool = False) -> ArrayT:
    """As `box_iou`, for the volumes of [N, 7] and [M, 7] boxes."""
    return _iou(a, b, aligned, 7)


def nms(boxes: ArrayT, scores: DLPack, iou_threshold: float, labels: DLPack | None = None) -> ArrayT:
    """The indices that greedy suppression keeps, by falling score, with ties to the lower index.

    A box goes if its IoU with a kept box of the same label is above the threshold. One that is not finite, or whose
    score is NaN, is dropped and removes nothing.
    """
    return _nms(boxes, scores, iou_threshold, labels, 5, False)


def nms_3d(
    boxes: ArrayT, scores: DLPack, iou_threshold: float, upright: bool = False, labels: DLPack | None = None
) -> ArrayT:
    """As `nms`, for [N, 7] boxes seen from above. `upright` ignores their headings."""
    return _nms(boxes, scores, iou_threshold, labels, 7, upright)

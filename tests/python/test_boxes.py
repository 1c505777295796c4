import csv
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import references

import beltvision as bv

REALS = [np.float32, np.float64]


def clusters(random, count, dtype, field=1920):
    leaders = random.uniform([0, 0, 30, 20, -3], [field, field / 2, 120, 60, 3], (count // 20 + 1, 5))
    return (random.choice(leaders, count) + random.uniform(-1, 1, (count, 5)) * [6, 6, 5, 3, 0.15]).astype(dtype)


def near_degenerate(random, count):
    """Nearly equal, collinear, touching, nested or turned by quarters, and up to 10,000 times as long as wide."""

    def nudge():
        return random.uniform(-1, 1, count) * 10 ** random.uniform(-8, 0, count) * (random.random(count) < 0.7)

    h = 10 ** random.uniform(-3, 3, count)
    w, angle = h * 10 ** random.uniform(0, 4, count), random.uniform(-7, 7, count)
    a = np.stack([100 * h * nudge(), 100 * h * nudge(), w, h, angle], 1)
    shift = (
        w * (random.choice([0, 0.5, 1], count) + nudge()) + 1j * h * (random.choice([0, 0, 1], count) + nudge())
    ) * np.exp(1j * angle)
    turn = random.choice([0, 0, 1, 2], count) * np.pi / 2 + nudge() * h / w
    return a, a + np.stack([shift.real, shift.imag, w * nudge() / 2, h * nudge() / 2, turn], 1)


def as_cuboids(boxes, z, dz):
    return np.c_[boxes[:, :2], z, boxes[:, 2:4], dz, boxes[:, 4]].astype(boxes.dtype)


@pytest.mark.parametrize("dtype", REALS)
def test_reported_ious(on, cases, dtype):
    with (cases / "rbox_iou.csv").open() as file:
        rows = np.array([row[2:] for row in csv.reader(file)][1:], float)
    a, b = rows[:, :5].astype(dtype), rows[:, 5:10].astype(dtype)
    assert abs(on(bv.box_iou, a, b, aligned=True) - rows[:, 10]).max() < 1e-4
    assert abs(on(bv.box_iou, b, a).diagonal() - rows[:, 10]).max() < 1e-4


@pytest.mark.parametrize("dtype", REALS)
def test_reported_suppressions(on, cases, dtype):
    for case in json.loads((cases / "rbox_nms.json").read_text()):
        boxes, scores = (np.float32(case[key]).astype(dtype) for key in ("boxes", "scores"))
        labels = None if case["labels"] is None else np.int32(case["labels"])
        assert on(bv.nms, boxes, scores, case["iou_threshold"], labels).tolist() == case["keep"], case["id"]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-9)])
def test_iou_is_right_symmetric_and_bounded_near_degeneracy(on, random, dtype, tolerance):
    a, b = (boxes.astype(dtype) for boxes in near_degenerate(random, 50_000))
    result = on(bv.box_iou, a, b, True)
    assert max(abs(result[i] - references.iou(a[i], b[i])) for i in range(2000)) < tolerance
    assert np.array_equal(result, bv.box_iou(b, a, True))
    assert 0 <= result.min() <= result.max() <= 1
    assert abs(on(bv.box_iou, a, a, True) - 1).max() < 1e-6


def test_iou_survives_rigid_motion(on, random):
    def moved(boxes):
        centre = (boxes[:, 0] + 1j * boxes[:, 1]) * np.exp(0.7j) + (40 - 17j)
        return np.c_[centre.real, centre.imag, boxes[:, 2:4], boxes[:, 4] + 0.7]

    a, b = near_degenerate(random, 50_000)
    assert abs(on(bv.box_iou, moved(a), moved(b), True) - on(bv.box_iou, a, b, True)).max() < 1e-8
    a, b = np.split(clusters(random, 600, np.float32), 2)
    assert abs(on(bv.box_iou, np.float32(moved(a)), np.float32(moved(b))) - on(bv.box_iou, a, b)).max() < 1e-4


@pytest.mark.parametrize("dtype", REALS)
def test_volumes_overlap_by_ground_and_height(on, random, dtype):
    flat = clusters(random, 19, dtype)
    z, dz = random.uniform(0, 3, 19), random.uniform(0.5, 3, 19)
    boxes = as_cuboids(flat, z, dz)
    heights = (np.minimum.outer(z + dz / 2, z + dz / 2) - np.maximum.outer(z - dz / 2, z - dz / 2)).clip(0)
    shared = heights * [[references.overlap(p, q) for q in flat] for p in flat]
    volumes = flat[:, 2] * flat[:, 3] * dz
    assert abs(on(bv.box_iou_3d, boxes[:7], boxes) - (shared / (volumes[:, None] + volumes - shared))[:7]).max() < 1e-5


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("count", [1, 33, 256, 257, 1025, 3000])
def test_suppression_is_plain_greedy_with_ties_and_classes(on, random, dtype, count):
    boxes = clusters(random, count, dtype)
    scores, labels = random.integers(0, 9, count).astype(dtype), random.integers(-1, 2, count)
    ious = bv.box_iou(boxes, boxes)
    assert on(bv.nms, boxes, scores, 0.3, labels).tolist() == references.greedy(ious, scores, dtype(0.3), labels)
    assert on(bv.nms, boxes, scores, 0.5).tolist() == references.greedy(ious, scores, 0.5, 0 * labels)


@pytest.mark.parametrize("stray", [0, 1e4, 3e38])
def test_suppression_is_greedy_however_far_apart_or_large_the_boxes_are(on, random, stray):
    boxes = np.float32(random.uniform([0, 0, 5, 5, 0], [900, 300, 40, 40, 3], (1500, 5)))
    for column, values in [(0, [stray, -stray]), (2, [min(stray, 1e18), 30])]:
        boxes[:2, column] = values
        scores, overlaps, kept = np.float32(random.random(1500)), bv.box_iou(boxes, boxes), []
        for i in np.argsort(-scores, kind="stable"):
            if not (overlaps[kept, i] > np.float32(0.1)).any():
                kept.append(i)
        assert on(bv.nms, boxes, scores, 0.1).tolist() == kept


def test_suppression_has_no_cap(on, random):
    boxes, scores = clusters(random, 60_000, np.float32, field=20_000), np.float32(random.random(60_000))
    assert np.array_equal(on(bv.nms, boxes, scores, 0.7), bv.nms(boxes, scores, 0.7))
    chain = np.float32([[10 * i, 0, 40, 20, 0] for i in range(40_001)])  # each box removes only the next
    assert np.array_equal(on(bv.nms, chain, -chain[:, 0], 0.5), np.arange(0, 40_001, 2))
    assert on(bv.nms, np.repeat(chain[:1], 20_000, 0), np.ones(20_000, np.float32), 0.5).tolist() == [0]


def test_birds_eye_suppression_ignores_height_and_may_ignore_heading(on, random):
    flat, scores = clusters(random, 400, np.float32), np.float32(random.random(400))
    boxes = as_cuboids(flat, random.uniform(0, 99, 400), np.ones(400))
    assert np.array_equal(on(bv.nms_3d, boxes, scores, 0.6), bv.nms(flat, scores, 0.6))
    upright = bv.nms(flat * np.float32([1, 1, 1, 1, 0]), scores, 0.6)
    assert np.array_equal(on(bv.nms_3d, boxes, scores, 0.6, upright=True), upright)


@pytest.mark.parametrize("count", [20, 2000])
def test_what_is_not_a_number_is_dropped_and_removes_nothing(on, count):
    boxes, scores = np.float32([[0, 0, 10, 10, 0]] * count), np.float32(-np.arange(count))
    for column in range(5):
        boxes[2 * column : 2 * column + 2, column] = np.nan, np.inf
    scores[10] = np.nan
    assert on(bv.nms, boxes, scores, 0.5).tolist() == [11]
    assert on(bv.nms, boxes, scores * np.nan, 0.5).tolist() == []
    assert not on(bv.box_iou, boxes[:10], boxes[:12]).any()


def test_empty_gives_empty(on):
    none, one = np.zeros((0, 5), np.float32), np.ones((1, 5), np.float32)
    assert on(bv.box_iou, none, one).shape == (0, 1)
    assert on(bv.box_iou, none, none, True).shape == (0,)
    kept = on(bv.nms, none, np.zeros(0, np.float32), 0.5)
    assert (kept.shape, kept.dtype) == ((0,), np.int64)


def test_bad_arguments_are_named():
    boxes, scores = np.ones((3, 5), np.float32), np.ones(3, np.float32)
    for call, error, text in [
        (lambda: bv.box_iou(boxes, boxes[:2], aligned=True), ValueError, "same number"),
        (lambda: bv.box_iou(boxes, np.float64(boxes)), TypeError, "float32"),
        (lambda: bv.box_iou(np.int64(boxes), boxes), TypeError, "int64"),
        (lambda: bv.box_iou_3d(boxes, boxes), ValueError, r"\[N, 7\]"),
        (lambda: bv.nms(boxes, scores[:2], 0.5), ValueError, "one for each"),
        (lambda: bv.nms(boxes, scores, np.nan), ValueError, "0 to 1"),
        (lambda: bv.nms(boxes, scores, 0.5, [0.2, 0.7, 1]), TypeError, "whole numbers"),
        (lambda: bv.nms(boxes, scores, 0.5, np.array([0, 1 << 32, 1])), ValueError, "32 signed bits"),
        (lambda: bv.nms(boxes, scores, 0.5, scores), TypeError, "labels"),
    ]:
        with pytest.raises(error, match=text):
            call()


def test_nms_of_short_lists_on_many_threads(on):
    """A GPU keeps one scratch for lists of up to 256, which no call may leave or find in use."""

    def every_other(count):
        chain = np.array([[10 * i, 0, 40, 20, 0] for i in range(count)], "float32" if count % 2 else "float64")
        scores = -np.arange(count, dtype="float32")
        with pytest.raises(ValueError, match="label"):
            on(bv.nms, chain, scores, 0.5, np.full(count, 1 << 40))
        return on(bv.nms, chain, scores, 0.5).tolist() == list(range(0, count, 2))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(every_other, [1, 2, 129, 255, 256, 257] * 5))

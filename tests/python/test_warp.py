import copy

import numpy as np
import pytest
import references
from conftest import need

import beltvision as bv

DTYPES = [np.uint8, np.uint16, np.float32, np.float64]
METHODS = ["nearest", "lower", "bilinear", "bicubic"]
IDENTITY = [1, 0, 0, 0, 1, 0]


def noise(random, shape, dtype):
    return random.uniform(0, 65535 if dtype == np.uint16 else 255, shape).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("method", METHODS)
def test_equals_double_precision_and_the_cpu(on, random, dtype, method):
    for border, channels in [("constant", 1), ("constant", 6), ("replicate", 3), ("cut", 2)]:
        image = noise(random, (random.integers(1, 70), random.integers(1, 70), channels), dtype)
        to_source = np.eye(3) + random.normal(0, 1, (3, 3)) * [[0.3, 0.3, 6], [0.3, 0.3, 6], [1e-3, 1e-3, 0]]
        values = list(range(7, 7 + channels))
        arguments = (to_source.tolist(), (61, 47), method, border, True)
        result = on(bv.warp, image, *arguments, border_value=values)
        expected = references.sample(image, *references.coordinates(to_source, (61, 47)), method, border, values)
        if np.issubdtype(dtype, np.integer):
            expected = np.clip(expected, 0, np.iinfo(dtype).max)
        assert abs(result - expected).max() <= {np.uint8: 0.8, np.uint16: 0.52, np.float32: 2e-4}.get(dtype, 1e-9)
        assert np.array_equal(result, bv.warp(image, *arguments, border_value=values))


def test_takes_any_strides(on, random):
    planar = on.put(noise(random, (3, 40, 64), np.uint8))
    matrix = [0.9, 0.2, 1, -0.1, 1.1, 2]
    for view in (planar[0, ::2, 1::3], planar[1, 3:, 5:], planar.swapaxes(0, 1).swapaxes(1, 2)):
        assert np.array_equal(on.get(bv.warp(view, matrix)), bv.warp(on.get(view).copy(), matrix))
    mirrored = noise(random, (9, 9), np.uint8)[::-1, ::-1]
    mirrored.flags.writeable = False
    assert np.array_equal(bv.warp(mirrored, IDENTITY), mirrored)


def test_batches_broadcast_past_256(on, random):
    images = noise(random, (3, 1, 5, 6, 2), np.uint8)
    matrices = np.eye(3)[:2] + random.normal(0, 0.2, (300, 2, 3))
    result = on(bv.warp, images, matrices, (7, 4))
    assert result.shape == (3, 300, 4, 7, 2)
    for i, j in [(0, 0), (1, 257), (2, 299)]:
        assert np.array_equal(result[i, j], bv.warp(images[i, 0], matrices[j], (7, 4)))
    many = on(bv.warp, images[0, 0, :, :, 0], np.tile(matrices[:1], (70_000, 1, 1)), (2, 2))
    assert np.all(many == many[0])


@pytest.mark.parametrize("dtype", DTYPES)
def test_reported_faults(on, dtype):
    row = np.array([[10, 20, 30, 40, 50, 60]], dtype)
    assert on(bv.warp, row, [1, 0, -0.5, 0, 1, 0], method="nearest").tolist() == [[20, 30, 40, 50, 60, 0]]
    assert on(bv.warp, row[:, :4], [-1, 0, 3, 0, 1, 0]).tolist() == [[40, 30, 20, 10]]
    doubled = on(bv.warp, row[:, :4], [2, 0, 0.5, 0, 1, 0], (8, 1), border="replicate")
    expected = np.array([10, 12.5, 17.5, 22.5, 27.5, 32.5, 37.5, 40])
    assert np.array_equal(doubled[0], np.ceil(expected) if np.issubdtype(dtype, np.integer) else expected)
    tripled = on(bv.warp, row, [3, 0, 0, 0, 1, 0], (18, 1), "lower")
    assert np.array_equal(tripled[0], row[0].repeat(3))
    square = np.arange(9, dtype=dtype).reshape(3, 3)
    assert on(bv.warp, square, [1, 1, 0, 0, 1, 0]).tolist() == [[0, 1, 2], [0, 3, 4], [0, 0, 6]]


@pytest.mark.parametrize("method", METHODS)
def test_the_horizon_hides_and_the_sign_does_not_matter(on, method):
    image = np.full((100, 100), 200, np.uint8)
    to_source = np.array([[1, -1, 20], [0, -1.5, 60], [0, -0.02, 1]])  # rows past 50 would show a ghost
    results = [on(bv.warp, image, sign * to_source, (100, 90), method, inverse=True) for sign in (1, -1e-30)]
    assert np.array_equal(*results)
    assert results[0][:45].max() >= 200
    assert results[0][50:].max() == 0
    assert np.mean(on(bv.warp, image, -np.linalg.inv(to_source), (100, 90), method) != results[0]) < 0.01


@pytest.mark.parametrize("method", METHODS)
def test_quarter_turns_are_exact(on, random, method):
    for dtype in (np.uint8, np.float32):
        image = noise(random, (7, 12, 3), dtype)
        for quarters in range(-4, 6):
            assert np.array_equal(on(bv.rotate, image, 90 * quarters, True, method), np.rot90(image, -quarters))


def test_an_expanded_turn_loses_nothing(on):
    result = on(bv.rotate, np.ones((40, 90), np.float32), 33, expand=True)
    assert result.shape == (83, 98)
    assert result.sum() == pytest.approx(40 * 90, rel=2e-3)


def test_corners_become_the_outputs(on, random):
    image = noise(random, (50, 60), np.float64)
    result = on(bv.rectify, image, [[5, 7], [50, 3], [55, 45], [2, 40]], (30, 20))
    assert np.allclose(result[[0, 0, -1, -1], [0, -1, -1, 0]], image[[7, 3, 45, 40], [5, 50, 55, 2]])
    assert np.allclose(on(bv.rectify, image, [10, 20, 29, 20, 29, 24, 10, 24]), image[20:25, 10:30])


def test_a_nan_pixel_stays_one_pixel(on):
    image = np.zeros((5, 5), np.float32)
    image[2, 2] = np.nan
    assert np.array_equal(on(bv.warp, image, IDENTITY, method="bicubic"), image, equal_nan=True)


@pytest.mark.parametrize("count", [4, 5, 8, 12, 14, "fisheye"])
def test_a_lens_reads_where_opencv_does(on, random, count):
    cv2 = need("cv2")
    camera = np.array([[210, 0, 98.5], [0, 205, 61], [0, 0, 1]])
    fisheye = count == "fisheye"
    k = np.array([-0.25, 0.07, 2e-3, -1e-3, 0.01, 0.02, -0.01, 3e-3, 1e-3, -2e-3, 3e-3, 1e-3, 0.02, -0.01])[
        : 4 if fisheye else count
    ]
    matrix = np.array([[0.9, 0.05, 4], [-0.03, 0.95, 2], [1e-4, 2e-4, 1]])
    turn = np.linalg.inv(camera) @ matrix @ camera
    u, v = (cv2.fisheye if fisheye else cv2).initUndistortRectifyMap(camera, k, turn, camera, (200, 120), cv2.CV_32FC1)
    lens = copy.deepcopy(bv.Lens(camera, k, fisheye))
    ramps = np.stack(np.meshgrid(np.arange(200.0), np.arange(120.0)), -1)
    read = on(bv.warp, ramps, matrix.tolist(), border="replicate", lens=lens)
    assert abs(read - np.stack([u.clip(0, 199), v.clip(0, 119)], -1)).max() < 1e-4
    image = noise(random, (120, 200, 1), np.uint8)
    result = on(bv.warp, image, matrix.tolist(), lens=lens)
    assert abs(result - references.sample(image, np.float64(u), np.float64(v), "bilinear", "constant")).max() < 0.9
    assert np.array_equal(result, bv.warp(image, matrix, lens=lens))


def test_a_lens_shows_no_ghost_past_its_fold(on):
    lens = bv.Lens([[50, 0, 50], [0, 50, 50], [0, 0, 1]], [-0.3, 0, 0, 0])  # it folds back at 53 pixels
    result = on(bv.warp, np.full((101, 101), 9, np.uint8), IDENTITY, (200, 101), lens=lens)
    assert np.all(result[50, :102] == 9)
    assert np.all(result[50, 104:] == 0)


def test_empty_gives_empty(on):
    assert on(bv.warp, np.zeros((0, 4, 5, 3), np.uint8), IDENTITY).shape == (0, 4, 5, 3)
    assert on(bv.warp, np.zeros((0, 0), np.uint8), IDENTITY).shape == (0, 0)
    assert on(bv.warp, np.zeros((4, 4), np.uint8), np.zeros((0, 3, 3))).shape == (0, 4, 4)
    assert on(bv.rotate, np.zeros((0, 3), np.float32), 10, True).size == 0
    assert on(bv.warp, np.zeros((0, 3), np.uint8), IDENTITY, (2, 1), border="replicate").tolist() == [[0, 0]]


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"matrix": [1, 2, 0, 2, 4, 0, 0, 0, 1]}, ValueError, "singular"),
        ({"matrix": [0.1, 0.2, 0, 0.3, 0.6, 0], "inverse": True}, ValueError, "singular"),
        ({"matrix": [0] * 9}, ValueError, "singular"),
        ({"matrix": [1, 0, np.nan, 0, 1, 0]}, ValueError, "NaN"),
        ({"matrix": [1, 0, np.inf, 0, 1, 0]}, ValueError, "infinity"),
        ({"matrix": [1, 0, 0, 0, 1]}, ValueError, "6 or 9"),
        ({"matrix": "turn"}, TypeError, "not an array of numbers"),
        ({"method": "linear"}, ValueError, "bilinear"),
        ({"size": (-1, 4)}, ValueError, "size"),
        ({"size": (2.5, 4)}, TypeError, "whole number"),
        ({"border_value": 256}, ValueError, "0 to 255"),
        ({"border_value": [1, 2]}, ValueError, "one for each"),
        ({"image": np.zeros((4, 4), np.int32)}, TypeError, "uint8"),
        ({"image": np.zeros(4, np.uint8)}, ValueError, "shape"),
        ({"lens": [1, 2]}, TypeError, "Lens"),
        ({"image": None}, TypeError, "DLPack"),
        ({"image": np.zeros((2, 4, 4, 1), np.uint8), "matrix": [IDENTITY] * 3}, ValueError, "broadcast"),
    ],
)
def test_bad_arguments_are_named(options, error, text):
    with pytest.raises(error, match=text):
        bv.warp(**{"image": np.zeros((4, 4), np.uint8), "matrix": IDENTITY, **options})


def test_bad_angles_corners_and_lenses_are_named():
    image = np.zeros((4, 4), np.uint8)
    with pytest.raises(ValueError, match="angle is NaN"):
        bv.rotate(image, np.nan)
    with pytest.raises(ValueError, match="crossed"):
        bv.rectify(image, [0, 0, 3, 0, 0, 3, 3, 3])
    with pytest.raises(ValueError, match="4 for a fisheye"):
        bv.Lens(np.eye(3), [0] * 5, fisheye=True)


@pytest.mark.parametrize("channels", [1, 2, 4])
def test_packed_bytes_give_the_bits_of_strided_ones_under_any_map(on, random, channels):
    """Packed rows take the quick ways, and every other column of a wider array the general one."""
    for case in range(150):
        height, width = random.integers(1, 90), 16 * random.integers(1, 30)
        wide = random.integers(0, 256, (height, 2 * width, channels), np.uint8)
        reach = 10.0 ** -random.integers(0, 4)
        matrix = np.eye(3) + reach * random.normal(0, 1, (3, 3)) * [[1, 1, 90], [1, 1, 30], [0.01, 0.01, 0]]
        matrix[:2] *= random.choice([1, 1, 0.5, 1.7, 2, -1])
        size = (random.choice([16 * random.integers(1, 40), random.integers(1, 600)]), random.integers(1, 90))
        how = {"size": size, "inverse": True, "border_value": list(random.integers(0, 256, channels))}
        quick = on(bv.warp, np.ascontiguousarray(wide[:, ::2]), matrix, **how)
        assert np.array_equal(quick, bv.warp(wide[:, ::2], matrix, **how)), case

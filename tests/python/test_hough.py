import numpy as np
import pytest
import references

import beltvision as bv
from beltvision import deep_hough

SHAPES = [((1, 1, 1, 1), 3, 2), ((3, 3, 17, 40), 31, 9), ((1, 2, 33, 8), 180, 201), ((2, 9, 12, 12), 5, 4)]


def test_both_directions_are_the_authors(on, cases):
    known = np.load(cases / "deep_hough.npz")
    for k in range(6):
        x, y = known[f"{k}_x"], known[f"{k}_y"]
        assert np.array_equal(on(deep_hough, x, *y.shape[2:]), y)
        assert np.array_equal(on(bv.deep_hough_backward, known[f"{k}_grad_y"], *x.shape[2:]), known[f"{k}_grad_x"])


@pytest.mark.parametrize(("shape", "angles", "rhos"), [*SHAPES, ((1, 1, 301, 1203), 24, 1000)])
def test_forward_equals_its_definition_every_time(on, random, shape, angles, rhos):
    x = random.normal(0, 1, shape)
    expected = references.deep_hough(x, angles, rhos)
    assert abs(on(deep_hough, x, angles, rhos) - expected).max() < 1e-10
    runs = [on(deep_hough, np.float32(x), angles, rhos) for _ in range(3)]
    assert abs(runs[0] - expected).max() < 1e-3
    assert all(np.array_equal(run, runs[0]) for run in runs)


@pytest.mark.parametrize(("shape", "angles", "rhos"), [*SHAPES, ((1, 1, 5, 7), 3, 1)])
def test_backward_is_the_transpose(on, random, shape, angles, rhos):
    x, y = np.float64(random.integers(-9, 9, shape)), np.float64(random.integers(-9, 9, (*shape[:2], angles, rhos)))
    by_lines = (on(deep_hough, x, angles, rhos) * y).sum((2, 3))
    assert np.array_equal(by_lines, (x * on(bv.deep_hough_backward, y, *shape[2:])).sum((2, 3)))


def test_any_shape_of_many_or_large_planes_gives_the_sums_of_doubles(on, random):
    """Floats take the GPU's quick ways, and doubles on the CPU the general one."""
    for case in range(24):
        planes, least, most = (33, 1, 90) if case % 2 else (1, 200, 500)
        x = np.float32(random.integers(-9, 9, (1, planes, *random.integers(least, most, 2))))
        angles, rhos = random.integers(1, 24), random.integers(1, 4 * most)
        y = on(deep_hough, x, angles, rhos)
        assert np.array_equal(y, deep_hough(np.float64(x), angles, rhos)), case
        back = on(bv.deep_hough_backward, y, *x.shape[2:])
        assert np.array_equal(back, bv.deep_hough_backward(np.float64(y), *x.shape[2:])), case


def test_the_extensions_calls_add_into_their_second_argument(on, random):
    x = np.float32(random.integers(0, 9, (2, 3, 9, 11)))
    feat, output, grad_inputs = on.put(x), on.put(np.ones((2, 3, 8, 7), np.float32)), on.put(np.ones_like(x))
    (returned,) = deep_hough.forward(feat, output, 8, 7)
    assert returned is output
    assert np.array_equal(on.get(output), 1 + references.deep_hough(x, 8, 7))
    (returned,) = deep_hough.backward(output, grad_inputs, feat, 8, 7)
    assert returned is grad_inputs
    assert np.array_equal(on.get(grad_inputs), 1 + bv.deep_hough_backward(on.get(output), 9, 11))


def test_empty_gives_empty(on):
    assert on(deep_hough, np.zeros((0, 3, 5, 5), np.float32), 4, 6).shape == (0, 3, 4, 6)
    assert on(deep_hough, np.zeros((1, 1, 0, 5), np.float32), 1, 2).tolist() == [[[[0, 0]]]]


def test_bad_arguments_are_named():
    x = np.zeros((1, 1, 5, 5), np.float32)
    for call, error, text in [
        (lambda: deep_hough(x[0], 4, 4), ValueError, "four axes"),
        (lambda: deep_hough(x, 0, 4), ValueError, "num_angle"),
        (lambda: deep_hough(x, 4, 50_000), ValueError, "32768"),
        (lambda: deep_hough(np.int32(x), 4, 4), TypeError, "float32"),
        (lambda: deep_hough.forward(x, x.copy(), 4, 4), ValueError, r"\[N, C, 4, 4\]"),
        (lambda: deep_hough.forward(x, np.broadcast_to(x, x.shape), 5, 5), ValueError, "writable"),
        (lambda: deep_hough.forward(x, np.float64(x), 5, 5), TypeError, "float32"),
        (lambda: deep_hough.forward(x, x.copy().swapaxes(2, 3), 5, 5), ValueError, "contiguous"),
    ]:
        with pytest.raises(error, match=text):
            call()

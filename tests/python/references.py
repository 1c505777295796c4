"""The operations, written from their definitions in double precision. They share no code with the product."""

import itertools
import math

import numpy as np

OFFSETS = [
    (x, y) for y, (low, high) in enumerate([(0, 4), (-4, 4), (-3, 3), (-3, 3), (-1, 1)]) for x in range(low, high + 1)
]


def _tent(d):
    return np.maximum(1 - abs(d), 0)


def _cubic(d, a=-0.75):
    d = abs(d)
    return np.where(d <= 1, (a + 2) * d**3 - (a + 3) * d**2 + 1, np.where(d < 2, a * (d**3 - 5 * d**2 + 8 * d - 4), 0))


def coordinates(to_source, size):
    x, y = np.meshgrid(np.arange(size[0]), np.arange(size[1]))
    u, v, depth = np.tensordot(np.reshape(to_source, (3, 3)), [x, y, np.ones_like(x)], 1)
    return u / depth, v / depth


def sample(image, u, v, method, border, value=0.0):
    """`image` is [H, W, C]."""
    height, width = image.shape[:2]

    def tap(x, y):
        pixels = image[np.clip(y, 0, height - 1).astype(int), np.clip(x, 0, width - 1).astype(int)].astype(float)
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        return np.where(inside[..., None], pixels, value) if border == "constant" else pixels

    shift = 0.5 if method == "nearest" else 0
    left, top = np.floor(u + shift), np.floor(v + shift)
    if method in ("nearest", "lower"):
        result = tap(left, top)
    else:
        kernel = _tent if method == "bilinear" else _cubic
        near = [(left + i, top + j) for i in range(-1, 3) for j in range(-1, 3)]
        result = sum((kernel(u - x) * kernel(v - y))[..., None] * tap(x, y) for x, y in near)
    if border == "cut":
        result = np.where(((u >= -1e-4) & (left < width) & (v >= -1e-4) & (top < height))[..., None], result, value)
    return result


def orientation(image, bins, min_gradient, gradient):
    p = image.astype(int)
    across, down = p[:, 2:] - p[:, :-2], p[2:] - p[:-2]
    if gradient == "central":
        dx, dy = across[1:-1], down[:, 1:-1]
    else:
        dx, dy = across[:-2] + across[1:-1] + across[2:], -(down[:, :-2] + down[:, 1:-1] + down[:, 2:])
    degrees = np.trunc(np.arctan2(dy, dx) * 180 / math.pi)
    result, strength = np.full(image.shape, 255), np.zeros(image.shape)
    result[1:-1, 1:-1] = np.where(
        dx**2 + dy**2 < min_gradient**2, 255, (np.floor(degrees * bins / 360 + 0.5) + 2 + bins) % bins
    )
    strength[1:-1, 1:-1] = np.minimum(np.floor(np.sqrt(dx**2 + dy**2)), 255)
    return result, strength


def descriptor(window, bins, block_size, min_gradient, gradient):
    height, width = window.shape
    padded = np.pad(orientation(window, bins, min_gradient, gradient)[0], 4, constant_values=255)
    counts = np.zeros((len(OFFSETS), height // block_size, width // block_size, 256, bins + 1))
    y, x = np.indices(window.shape)
    for i, (dx, dy) in enumerate(OFFSETS):
        near = np.minimum(padded[y + 4 + dy, x + 4 + dx], bins)
        np.add.at(counts[i], (y // block_size, x // block_size, padded[y + 4, x + 4], near), 1)
    return counts[..., :bins, :bins].ravel()


def deep_hough(x, angles, rhos):
    single = np.float32
    height, width = x.shape[2:]
    step = single(math.trunc(math.sqrt(height**2 + width**2) + 1)) / single(rhos - 1)
    down, right = (np.indices((height, width)) - [[[height // 2]], [[width // 2]]]).astype(single)
    result, angle = np.zeros((angles, rhos, *x.shape[:2])), single(0)
    for i in range(angles):
        rho = (right * (single(math.cos(angle)) / step) + down * (single(math.sin(angle)) / step)).astype(float)
        np.add.at(result[i], np.trunc(rho + np.copysign(0.5, rho)).astype(int) + rhos // 2, x.transpose(2, 3, 0, 1))
        angle += single(math.pi / angles)
    return result.transpose(2, 3, 0, 1)


def overlap(a, b):
    """The area that two boxes share, by clipping one's outline with the other's sides, in long double."""
    a, b = np.longdouble(a), np.longdouble(b)

    def corners(box):
        centre, axis = box[0] - a[0] + 1j * (box[1] - a[1]), np.exp(1j * box[4])
        return [centre + axis * (i * box[2] + 1j * j * box[3]) / 2 for i, j in ((-1, -1), (1, -1), (1, 1), (-1, 1))]

    def turn(origin, p, q):
        return (np.conj(p - origin) * (q - origin)).imag

    sides, outline = corners(a), corners(b)
    for start, end in zip(sides, sides[1:] + sides[:1], strict=True):
        clipped = []
        for p, q in zip(outline, outline[1:] + outline[:1], strict=True):
            p_inside, q_inside = turn(start, end, p), turn(start, end, q)
            clipped += [p] * int(p_inside >= 0)
            if (p_inside >= 0) != (q_inside >= 0):
                clipped.append(p + (q - p) * p_inside / (p_inside - q_inside))
        outline = clipped
    return float(sum(turn(outline[0], p, q) for p, q in itertools.pairwise(outline)) / 2)


def iou(a, b):
    shared = overlap(a, b)
    return shared / (float(a[2]) * float(a[3]) + float(b[2]) * float(b[3]) - shared)


def greedy(ious, scores, threshold, labels):
    kept = []
    for i in np.argsort(-scores, kind="stable"):
        if not np.any((ious[kept, i] > threshold) & (labels[kept] == labels[i])):
            kept.append(i)
    return kept

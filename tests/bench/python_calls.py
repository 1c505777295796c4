"""Times the Python package's calls on tiny arrays on the GPU, for the benchmark. Without PyTorch, it prints nothing.

Each line has a workload, its time and its target, and a peer and its time if there is one, with tabs between them.
"""

import importlib.util
import statistics
import sys
import time

REPEATS = 1000


def times_of(calls, wait):
    """The median of five runs of each, which take turns."""

    def run(call):
        start = time.perf_counter()
        for _ in range(REPEATS):
            call()
        wait()
        return (time.perf_counter() - start) / REPEATS * 1e6

    rounds = [[run(call) for call in calls] for _ in range(6)][1:]
    return [f"{statistics.median(times):.1f}" for times in zip(*rounds, strict=True)]


def report(workload, target, call, peer, peer_call):
    own, theirs = times_of([call, peer_call], torch.cuda.synchronize)
    print(workload, own, target, peer, theirs, sep="\t")


def time_calls(library, put):
    random = np.random.default_rng(1)
    pixels = random.integers(0, 256, (32, 32), "uint8")
    image, shift = put(pixels), np.array([[1.0, 0, 3], [0, 1, 2], [0, 0, 1]])
    assert bv.warp(image, shift)[2:, 3:].tolist() == pixels[:-2, :-3].tolist()
    floats = torch.tensor(pixels, device="cuda").float()[None, None]
    grid = torch.nn.functional.affine_grid(torch.eye(3, device="cuda")[None, :2], floats.shape, align_corners=True)
    report(
        f"Python's warp, 32x32, of {library}",
        15,
        lambda: bv.warp(image, shift),
        "PyTorch",
        lambda: torch.nn.functional.grid_sample(floats, grid, align_corners=True),
    )

    # Eight pairs, of which each keeps its first box. The peer takes only upright ones.
    rows = np.array([[100 * (i // 2) + i % 2, 0, 40, 20, 0] for i in range(16)], "float32")
    ranks = np.linspace(1, 0, len(rows), dtype="float32")
    boxes, scores = put(rows), put(ranks)
    assert bv.nms(boxes, scores, 0.5).tolist() == list(range(0, 16, 2))
    workload = f"Python's nms, 16 boxes, of {library}"
    if not importlib.util.find_spec("torchvision"):
        print(workload, *times_of([lambda: bv.nms(boxes, scores, 0.5)], torch.cuda.synchronize), 35, sep="\t")
        return
    nms = importlib.import_module("torchvision.ops").nms
    corners = torch.tensor(np.c_[rows[:, :2], rows[:, :2] + rows[:, 2:4]], device="cuda")
    their_scores = torch.tensor(ranks, device="cuda")
    assert nms(corners, their_scores, 0.5).tolist() == list(range(0, 16, 2))
    report(workload, 35, lambda: bv.nms(boxes, scores, 0.5), "torchvision", lambda: nms(corners, their_scores, 0.5))


if importlib.util.find_spec("torch") and importlib.util.find_spec("beltvision"):
    import numpy as np
    import torch

    try:
        import beltvision as bv
    except ImportError as error:  # it was built for another Python
        print(error, file=sys.stderr)
        sys.exit()

    if torch.cuda.is_available():
        time_calls("PyTorch", lambda array: torch.tensor(array, device="cuda"))
        if importlib.util.find_spec("cupy"):
            time_calls("CuPy", importlib.import_module("cupy").asarray)

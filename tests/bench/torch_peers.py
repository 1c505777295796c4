"""Times the workloads that PyTorch can do on the GPU, for the benchmark. Without it, this prints nothing.

Whatever depends only on the shapes, such as a sampling grid or a matrix of votes, is made before the timing.
"""

import importlib.util
import math
import statistics
import time
import warnings

REPEATS = 20


def report(workload, call):
    def run():
        start = time.perf_counter()
        for _ in range(REPEATS):
            call()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / REPEATS * 1e6

    run()
    print(f"{workload}\t{statistics.median(run() for _ in range(5)):.1f}")


def warp(workload, width, height, channels):
    k = width / 1920
    forward = torch.tensor([[1.12, 0.11, -110 * k], [0.02, 1.2, -60 * k], [1e-5 / k, 1e-4 / k, 1]])
    ys, xs = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
    seen = torch.stack([xs, ys, torch.ones_like(xs)], -1).float() @ forward.inverse().T
    pixels = seen[..., :2] / seen[..., 2:]
    grid = (pixels / torch.tensor([width - 1, height - 1]) * 2 - 1)[None]
    ramp = xs.float().expand(1, channels, height, width).contiguous()

    def call():
        return torch.nn.functional.grid_sample(ramp, grid, align_corners=True)

    middle = (height // 2, width // 2)
    assert abs(call()[0, 0][middle] - pixels[middle][0]) < 0.01
    report(workload, call)


def deep_hough(side, batch, channels, bins=100, backward=False):
    """As a product with the matrix of votes, which is sparse."""
    ys, xs = (axis.flatten() - side // 2 for axis in torch.meshgrid(*[torch.arange(side)] * 2, indexing="ij"))
    angles = torch.arange(bins)[:, None]
    step = int(math.hypot(side, side) + 1) / (bins - 1)
    rhos = ((xs * (angles * math.pi / bins).cos() + ys * (angles * math.pi / bins).sin()) / step).round().long()
    votes = torch.zeros(bins * bins, side * side).scatter_(0, angles * bins + rhos + bins // 2, 1)
    matrices = {f"Deep Hough forward, {batch}x{channels}x{side}x{side} to {bins}x{bins}": votes}
    if backward:
        matrices["Deep Hough backward, the same"] = votes.T.contiguous()
    for workload, matrix in matrices.items():
        sparse, ones = matrix.to_sparse_csr(), torch.ones(matrix.shape[1], batch * channels)
        assert (sparse @ ones)[:, 0].sum() == bins * side * side
        report(workload, lambda sparse=sparse, ones=ones: sparse @ ones)


def nms(count):
    """torchvision's takes only upright boxes. Its mask has a bit for each pair, so a million would not fit."""
    suppress = importlib.import_module("torchvision.ops").nms
    scale = math.sqrt(count / 10000)
    clusters = torch.rand(count // 20, 4) * torch.tensor([1920 * scale, 1080 * scale, 90, 40])
    jitter = (2 * torch.rand(count, 4) - 1) * torch.tensor([6, 6, 5, 3])
    boxes = clusters[torch.randint(len(clusters), (count,))] + jitter + torch.tensor([0, 0, 30, 20])
    corners = torch.cat([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2], 1)
    scores = torch.rand(count)
    assert count / 40 < len(suppress(corners, scores, 0.5)) < count / 10
    report(f"NMS, {count} boxes, at even density", lambda: suppress(corners, scores, 0.5))


if importlib.util.find_spec("torch"):
    import torch

    if torch.cuda.is_available():
        warnings.simplefilter("ignore")
        torch.set_default_device("cuda")
        warp("Warp, 1080p, grey", 1920, 1080, 1)
        warp("Warp, 4K, grey", 3840, 2160, 1)
        warp("Warp, 4K, RGBA", 3840, 2160, 4)
        deep_hough(100, 8, 128, backward=True)
        for side, channels in [(100, 128), (50, 128), (25, 128), (256, 64)]:
            deep_hough(side, 1, channels)
        if importlib.util.find_spec("torchvision"):
            nms(10000)
            nms(100000)

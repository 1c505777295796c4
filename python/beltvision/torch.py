"""The Deep Hough transform as a differentiable PyTorch function and module."""

from typing import Any, cast

import torch

from . import _hough

__all__ = ["DeepHough", "deep_hough"]


class _Transform(torch.autograd.Function):
    """Each direction is the other's gradient, so it can be differentiated any number of times."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, rows: int, columns: int, to_lines: bool) -> torch.Tensor:
        ctx.way_back = (*x.shape[2:], not to_lines)
        return _hough.deep_hough(x, rows, columns) if to_lines else _hough.deep_hough_backward(x, rows, columns)

    @staticmethod
    def backward(ctx: Any, grad: torch.Tensor) -> tuple[torch.Tensor, None, None, None]:
        return _Transform.apply(grad, *ctx.way_back), None, None, None


class _Function(_hough.ExtensionCalls):
    def __call__(self, x: torch.Tensor, num_angle: int, num_rho: int) -> torch.Tensor:
        """Takes [N, C, H, W] to [N, C, num_angle, num_rho]. Half precision gives float32, since the sums are long."""
        if not isinstance(x, torch.Tensor):
            raise TypeError(f"x is a {type(x).__name__}. Give a tensor, or use beltvision.deep_hough.")
        if x.dtype in (torch.float16, torch.bfloat16):
            x = x.float()
        return cast(torch.Tensor, _Transform.apply(x, num_angle, num_rho, True))


deep_hough = _Function()


class DeepHough(torch.nn.Module):
    """`deep_hough` as a layer. It has no parameters."""

    def __init__(self, num_angle: int, num_rho: int) -> None:
        super().__init__()
        self.num_angle = num_angle
        self.num_rho = num_rho

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return deep_hough(x, self.num_angle, self.num_rho)

    def extra_repr(self) -> str:
        return f"num_angle={self.num_angle}, num_rho={self.num_rho}"

"""The entropy-regularised Wasserstein distance, by Sinkhorn's iterations (Cuturi 2013)."""

import math

import torch

BLUR = 0.1  # the entropic regularisation, relative to the mean cost


def wasserstein(
    first: torch.Tensor, second: torch.Tensor, iterations: int = 10, blur: float = BLUR
) -> torch.Tensor:
    """W1 = min over transport plans P of sum P_ij |a_i - b_j|, for pairs of (..., points, width) samples.

    The gradient holds the transport plan fixed, which is exact at the optimum.
    """
    cost = torch.cdist(first, second)
    with torch.no_grad():
        scaled = cost / (blur * cost.mean(dim=(-1, -2), keepdim=True) + 1e-12)
        # The floor keeps a lone far point from emptying its row of the kernel.
        kernel = torch.exp(-scaled.clamp(max=-math.log(torch.finfo(cost.dtype).tiny) / 2))
        right = torch.ones_like(kernel[..., :1, :])
        for _ in range(iterations):
            left = 1 / (kernel.shape[-2] * (kernel @ right.mT))
            right = 1 / (kernel.shape[-1] * (left.mT @ kernel))
        plan = left * kernel * right
    return (plan * cost).sum(dim=(-1, -2))

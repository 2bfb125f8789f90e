"""Estimates with 95% intervals."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

import torch
from torch import Tensor

from styleflow_core.domain.frozen import Frozen

Z = 1.96
RESAMPLES = 30


class Estimate(Frozen):
    value: float
    low: float
    high: float


def mean(values: Sequence[float]) -> Estimate | None:
    """None for too few values to have a spread."""
    return _around(fmean(values), stdev(values) / math.sqrt(len(values))) if len(values) > 1 else None


def rate(successes: Sequence[bool]) -> Estimate:
    """Wilson's interval, which has a width even at 100%."""
    count, share = len(successes), fmean(successes)
    centre = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    half = Z * math.sqrt(share * (1 - share) / count + Z**2 / (4 * count**2)) / (1 + Z**2 / count)
    return Estimate(value=share, low=centre - half, high=min(centre + half, 1))


def fid(before: Tensor, after: Tensor) -> Estimate:
    """Of paired features (pictures, size). The interval comes from resampling the pairs."""
    draws = torch.randint(len(before), (RESAMPLES, len(before)), generator=torch.Generator().manual_seed(0))
    spread = stdev(frechet_distance(before[chosen], after[chosen]) for chosen in draws)
    return _around(frechet_distance(before, after), spread)


def frechet_distance(first: Tensor, second: Tensor) -> float:
    # With covariances AᵀA and BᵀB, the trace of their product's root is the nuclear norm of ABᵀ.
    a, b = (torch.linalg.qr((x - x.mean(0)).double() / math.sqrt(len(x) - 1), "r").R for x in (first, second))
    spreads = a.square().sum() + b.square().sum() - 2 * torch.linalg.svdvals(a @ b.T).sum()
    return ((first.mean(0) - second.mean(0)).square().sum() + spreads).item()


def _around(value: float, error: float) -> Estimate:
    return Estimate(value=value, low=value - Z * error, high=value + Z * error)

"""A piecewise-linear basis: each ramp rises from 0 to 1 between two quantiles of a column."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

QUANTILE_ROWS = 20_000  # enough to place the knots
REACH = 1.5  # how far knots may lie beyond the 2% and 98% quantiles, in units of their range


@dataclass(frozen=True, eq=False)
class Ramps:
    columns: np.ndarray
    starts: np.ndarray
    widths: np.ndarray

    def __len__(self) -> int:
        return len(self.columns)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        values = np.take(x, self.columns, axis=1)
        values -= self.starts
        values /= self.widths
        floors, ceilings = self._bounds
        return np.minimum(np.maximum(values, floors, out=values), ceilings, out=values)

    @cached_property
    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """A column's outer ramps extrapolate linearly for one more width."""
        edges = (np.diff(self.columns, prepend=-1, append=-1) != 0).astype(np.float32)
        return -edges[:-1], 1 + edges[1:]


def fit_ramps(x: np.ndarray, most: int) -> Ramps:
    """Up to `most` ramps a column. With one, the basis is the columns themselves, rescaled."""
    sample = x[np.random.default_rng(0).permutation(len(x))[:QUANTILE_ROWS]]
    # Knots lie closer in the tails, where values are far apart.
    even = np.linspace(0, 1, most + 1)
    levels = (even + (1 - np.cos(np.pi * even)) / 2) / 2
    found = np.sort(sample, axis=0)[np.round(np.append(levels, [0.02, 0.98]) * (len(sample) - 1)).astype(int)]
    quantiles, (low, high) = found[:-2], found[-2:]
    quantiles[0], quantiles[-1] = x.min(axis=0), x.max(axis=0)
    # Winsorise, so that an outlier has no leverage.
    reach = np.where(high > low, REACH * (high - low), np.inf)
    quantiles = np.clip(quantiles, low - reach, high + reach)
    ramps = [
        (column, low, high - low)
        for column in range(x.shape[1])
        for low, high in pairwise(np.unique(quantiles[:, column]))
    ]
    columns, starts, widths = np.transpose(ramps or [(0, 0, 1)])
    return Ramps(columns.astype(np.int64), starts.astype(np.float32), widths.astype(np.float32))


def ramps_within(x: np.ndarray, *, most: int, total: float) -> Ramps:
    """As many ramps a column as keep the basis near `total` wide."""
    sample = x[:: max(len(x) // 2_000, 1)]
    continuous = int(np.sum(((sample > sample.min(axis=0)) & (sample < sample.max(axis=0))).any(axis=0)))
    return fit_ramps(x, int(np.clip((total - x.shape[1]) // max(continuous, 1) + 1, 1, most)))


def ramps_for_size(x: np.ndarray, *, most: int, budget: float, widths: tuple[int, int]) -> Ramps:
    """More rows support more knots, but fitting costs rows * width^2, so width is budget / sqrt(rows)."""
    rows = len(x)
    return ramps_within(x, most=int(np.clip(rows**0.33, 4, most)), total=np.clip(budget / rows**0.5, *widths))

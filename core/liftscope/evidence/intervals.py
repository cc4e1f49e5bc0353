"""The one routine that turns scores into an interval."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    estimate: float
    low: float
    high: float
    se: float

    def times(self, factor: float) -> "Estimate":
        low, high = sorted((self.low * factor, self.high * factor))
        return Estimate(self.estimate * factor, low, high, self.se * abs(factor))

    def widened(self, factor: float) -> "Estimate":
        margin = float(factor * (self.high - self.estimate))
        return Estimate(
            self.estimate, self.estimate - margin, self.estimate + margin, float(factor * self.se)
        )

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


def ratios(
    numerator: np.ndarray,
    denominator: np.ndarray,
    group: np.ndarray,
    groups: int,
    cluster: np.ndarray | None = None,
    *,
    level: float = LEVEL,
    least_variance: np.ndarray | None = None,
) -> pd.DataFrame:
    """For each group, sum(numerator) / sum(denominator), with `estimate`, `low`, `high` and `se`.

    `least_variance` is a row's variance by a model, for groups in which a rare outcome may not have shown.
    """

    def total(values: np.ndarray) -> np.ndarray:
        return (
            np.bincount(group, values, groups) if groups > 1 else np.atleast_1d(np.sum(values, dtype=float))
        )

    with np.errstate(divide="ignore", invalid="ignore"):
        size = total(denominator)
        estimate = total(numerator) / size
        influence = numerator - np.nan_to_num(estimate)[group] * denominator
        floor = 0.0 if least_variance is None else total(least_variance)
        counted = (numerator != 0) | (denominator != 0)
        if cluster is not None:
            cell, cells = pd.factorize(cluster * np.int64(groups) + group)
            influence, counted, group = (
                np.bincount(cell, influence),
                np.bincount(cell, counted) > 0,
                cells % groups,
            )
        units, squares = total(counted), influence * influence
        spread = total(squares)
        se = np.sqrt(np.maximum(spread * units / (units - 1), floor)) / np.abs(size)
        # Satterthwaite: a variance that rests on a few large scores has few degrees of freedom.
        freedom = np.nan_to_num(2 / (total(squares * squares) / spread**2 - 1 / units), nan=1e9, neginf=1e9)
        freedom = np.maximum(np.minimum(np.abs(freedom), units - 1), 1)
        margin = special.stdtrit(freedom, (1 + level) / 2) * se
    return pd.DataFrame({"estimate": estimate, "low": estimate - margin, "high": estimate + margin, "se": se})


def ratio(
    numerator: np.ndarray, denominator: np.ndarray, cluster: np.ndarray | None = None, *, level: float = LEVEL
) -> Estimate:
    row = ratios(numerator, denominator, np.zeros(len(numerator), dtype=np.int8), 1, cluster, level=level)
    return Estimate(*row.to_numpy()[0].tolist())


def mean(
    scores: np.ndarray, rows: np.ndarray, cluster: np.ndarray | None = None, *, level: float = LEVEL
) -> Estimate:
    """The mean score over the rows marked, or weighted, in `rows`."""
    return ratio(scores * rows, rows.astype(float), cluster, level=level)


def two_sided_p(z: float | np.ndarray) -> np.ndarray:
    return 2 * special.ndtr(-np.abs(z))

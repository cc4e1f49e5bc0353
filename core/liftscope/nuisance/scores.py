"""Scores, the one source of every estimate and interval."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from liftscope.nuisance.rare_events import newcombe_margins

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
        low, high = (float(self.estimate + factor * (end - self.estimate)) for end in (self.low, self.high))
        return Estimate(self.estimate, low, high, float(factor * self.se))

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True, eq=False)
class Scores:
    """Held-out scores of one estimand, estimated as sum(values) / sum(weights).

    The standard error is the cluster-robust sandwich of the influence, values - estimate * weights (Liang and
    Zeger 1986). Rows outside the estimand's support have a value and a weight of zero.
    """

    values: np.ndarray
    weights: np.ndarray
    cluster: np.ndarray | None = None
    events: np.ndarray | None = None  # see event_terms; for an outcome that is mostly the same

    @staticmethod
    def of(
        values: np.ndarray, cluster: np.ndarray | None = None, weights: np.ndarray | None = None
    ) -> "Scores":
        """For the mean of `values`, over the rows that `weights` marks or weighs."""
        weights = np.ones(len(values)) if weights is None else weights.astype(float)
        return Scores(values * weights, weights, cluster)

    def where(self, rows: np.ndarray) -> "Scores":
        events = None if self.events is None else self.events * rows
        return Scores(self.values * rows, self.weights * rows, self.cluster, events)

    def over(self, other: "Scores") -> "Scores":
        """For the ratio of two estimands with the same weights, by the delta method."""
        return replace(self, weights=other.values)

    @property
    def point(self) -> float:
        return float(self.values.sum() / self.weights.sum())

    def mean(self, level: float = LEVEL) -> Estimate:
        whole = self.by(np.zeros(len(self.values), dtype=np.int8), 1, level)
        return Estimate(*whole.to_numpy()[0].tolist())

    def by(self, group: np.ndarray, groups: int, level: float = LEVEL) -> pd.DataFrame:
        """`estimate`, `low`, `high` and `se` for each group code."""
        numerator, denominator, cluster = self.values, self.weights, self.cluster

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(group, values, groups) if groups > 1 else np.array([values.sum(dtype=float)])

        with np.errstate(divide="ignore", invalid="ignore"):
            size = total(denominator)
            estimate = total(numerator) / size
            influence = numerator - np.nan_to_num(estimate)[group] * denominator
            events = None if self.events is None else np.array([list(map(total, one)) for one in self.events])
            counted = (numerator != 0) | (denominator != 0)
            if cluster is not None:
                cell, cells = pd.factorize(cluster * np.int64(groups) + group)
                influence, counted = np.bincount(cell, influence), np.bincount(cell, counted) > 0
                group = cells % groups
            units, squares = total(counted), influence * influence
            spread = total(squares)
            se = np.sqrt(spread * units / (units - 1)) / np.abs(size)
            # Satterthwaite: a variance that rests on a few large scores has few degrees of freedom.
            freedom = 2 / (total(squares * squares) / spread**2 - 1 / units)
            freedom = np.maximum(np.minimum(np.abs(np.nan_to_num(freedom, nan=1e9)), units - 1), 1)
            margins = np.tile(special.stdtrit(freedom, (1 + level) / 2) * se, (2, 1))
            if events is not None:
                z = special.ndtri((1 + level) / 2)
                least = newcombe_margins(events, z, None if cluster is None else spread) / np.abs(size)
                margins, se = np.maximum(margins, least), np.maximum(se, least.mean(axis=0) / z)
        low, high = estimate - margins[0], estimate + margins[1]
        return pd.DataFrame({"estimate": estimate, "low": low, "high": high, "se": se})


def two_sided_p(z: float | np.ndarray) -> np.ndarray:
    return 2 * special.ndtr(-np.abs(z))

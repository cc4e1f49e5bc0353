"""The effect on the treated from changes over time, with staggered starts (Callaway and Sant'Anna 2021).

For the units that start in period g, ATT(g, t) = E[Y_t - Y_{g-1} - m_gt(x) | G = g], where m_gt is the mean
change of units not yet treated. It is fitted by least squares weighted by the odds of starting in g, which
makes the estimate doubly robust (Sant'Anna and Zhao 2020).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from liftscope.nuisance.scores import Scores
from liftscope.study.assignment import read_weights
from liftscope.study.panel import FEWEST_CONTROLS, base_of
from liftscope.study.sampling import subsample
from liftscope.study.study import Study, cluster_codes

CLIP = 6  # standard deviations
ODDS_ROWS = 20_000
MOST_COLUMNS = 100
MOST_ODDS = 20  # times their mean


@dataclass(frozen=True, eq=False)
class EventStudy:
    """(units, lags) scores, for each lag from 1 - periods to periods - 1."""

    values: np.ndarray
    weights: np.ndarray
    levels: np.ndarray  # each unit's outcomes, summed over its treated periods
    cluster: np.ndarray | None

    @cached_property
    def effect(self) -> Scores:
        """The mean over the treated unit-periods."""
        after = slice(self.values.shape[1] // 2, None)
        return Scores(self.values[:, after].sum(axis=1), self.weights[:, after].sum(axis=1), self.cluster)

    def by_lag(self) -> pd.DataFrame:
        """`lag`, the treated `units`, and the effect so many periods after the start."""
        units, lines = np.count_nonzero(self.weights, axis=0), []
        for at in np.flatnonzero(units >= FEWEST_CONTROLS):
            found = Scores(self.values[:, at], self.weights[:, at], self.cluster).mean()
            lines.append({"lag": at - len(units) // 2, "units": units[at], **vars(found)})
        return pd.DataFrame(lines, columns=["lag", "units", "estimate", "low", "high", "se"])


class DifferenceInDifferences:
    """One arm against the units not yet treated. `unsupported` are studied rows that count as neither."""

    def __init__(self, study: Study, index: int, unsupported: np.ndarray | None = None) -> None:
        assert study.panel is not None
        self.panel, roles, units = study.panel, study.design.roles, study.panel.units
        self.treated = self.panel.arm == self.panel.arms.index(study.design.arms[index])
        if unsupported is not None:
            self.treated[study.kept[unsupported]] = False
        self.weights = (
            np.ones(len(units)) if roles.weights is None else read_weights(study.table[roles.weights])
        )
        self.weights = self.weights / self.weights.mean()
        self.cluster = None if roles.cluster is None else cluster_codes(units[roles.cluster])
        x = study.design.encoding(study.table).astype(float)
        x = np.clip((x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-12), -CLIP, CLIP)
        if x.shape[1] > MOST_COLUMNS:
            x = x @ np.linalg.eigh(x.T @ x)[1][:, -MOST_COLUMNS:]
        self.x = np.column_stack([np.ones(len(x)), x])
        self._odds: dict[tuple[int, int], np.ndarray] = {}

    def fit(self, pre_trend: str | None, *, placebos: bool = False) -> EventStudy:
        """With `placebos`, also for the periods before the start."""
        y, first, periods = self.panel.outcomes, self.panel.first, self.panel.outcomes.shape[1]
        values, weights = np.zeros((2, len(y), 2 * periods - 1))
        levels = np.zeros(len(y))
        for start in np.unique(first[self.treated & (first > 0)]).tolist():
            begin = 0 if placebos else start
            change = y[:, begin:] - base_of(y, start, pre_trend, periods, begin)
            cohort, times = self.treated & (first == start), np.arange(begin, periods)
            untreated = (
                (first[:, None] > np.maximum(times, start)) & ~np.isnan(change) & (self.weights > 0)[:, None]
            )
            # Periods with the same controls share one fit.
            kinds = pd.factorize(pd.Series([one.tobytes() for one in np.packbits(untreated, axis=0).T]))[0]
            for at in (np.flatnonzero(kinds == kind) for kind in range(kinds.max() + 1)):
                if len(controls := np.flatnonzero(untreated[:, at[0]])) < FEWEST_CONTROLS:
                    continue
                mass = self.weights[cohort, None] * ~np.isnan(change[cohort][:, at])
                odds = (
                    self._odds_of(cohort, start, int(first[controls].min()))[controls]
                    * self.weights[controls]
                )
                own, theirs = _compare(
                    self.x[cohort],
                    np.nan_to_num(change[cohort][:, at]),
                    mass,
                    self.x[controls],
                    change[np.ix_(controls, at)],
                    odds,
                )
                lags, members = times[at] - start + periods - 1, np.flatnonzero(cohort)
                values[np.ix_(members, lags)] += own
                weights[np.ix_(members, lags)] += mass
                values[np.ix_(controls, lags)] -= theirs
                levels[cohort] += (mass * np.nan_to_num(y[cohort][:, times[at]])) @ (times[at] >= start)
        return EventStudy(values, weights, levels, self.cluster)

    def _odds_of(self, cohort: np.ndarray, start: int, earliest: int) -> np.ndarray:
        """Of being in the cohort, against starting in the `earliest` period or later."""
        if self.x.shape[1] == 1:
            return np.ones(len(cohort))
        if (start, earliest) not in self._odds:
            from sklearn.linear_model import LogisticRegression  # the Data page opens without it

            sides = (cohort, self.panel.first >= earliest)
            rows = np.concatenate([subsample(ODDS_ROWS, np.flatnonzero(side), 0) for side in sides])
            model = LogisticRegression(C=1 / self.x.shape[1] * 2, solver="newton-cholesky")
            scores = model.fit(self.x[rows, 1:], cohort[rows]).decision_function(self.x[:, 1:])
            odds = np.exp(scores - scores[sides[1]].max())
            self._odds[start, earliest] = np.clip(odds / odds[sides[1]].mean(), 1e-6, MOST_ODDS)
        return self._odds[start, earliest]

    def difference_in_means(self, found: EventStudy) -> Scores:
        """Between the treated unit-periods and all the untreated ones."""
        y, treated = self.panel.outcomes, found.effect.weights
        before = (np.arange(y.shape[1]) < self.panel.first[:, None]) & ~np.isnan(y)
        sums, counts = np.where(before, y, 0).sum(axis=1), before.sum(axis=1)
        mean = sums.sum() / counts.sum()
        values = found.levels - mean * treated - (sums - mean * counts) * treated.sum() / counts.sum()
        return Scores(values, treated, self.cluster)


def _compare(
    x: np.ndarray, change: np.ndarray, mass: np.ndarray, x0: np.ndarray, change0: np.ndarray, odds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The treated units' residuals, and each control's influence on their sum. Each has a column a period."""
    columns, weighted = x.shape[1], x0 * (odds / odds.mean())[:, None]
    # The ridge matters only where there are few controls for each column.
    ridge = np.r_[0, np.full(columns - 1, 1e-6 + (columns - 1) ** 2 / len(x0))]
    hat = np.linalg.solve(weighted.T @ x0 + np.diag(ridge), weighted.T)
    slopes = hat @ change0
    leverage = np.minimum(np.einsum("ij,ji->i", x0, hat), 0.9)
    implied = hat.T @ (x.T @ mass)
    influence = implied * (change0 - x0 @ slopes) / np.sqrt(1 - leverage)[:, None]
    return mass * (change - x @ slopes), influence - influence.mean(axis=0)

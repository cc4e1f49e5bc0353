"""Held-out evaluation of a ranking by predicted effect: sorted GATEs and the Qini curve."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from liftscope.inference.groups import group_effects
from liftscope.nuisance.aipw import Comparison
from liftscope.nuisance.scores import Scores
from liftscope.regressors.folds import Folds

# Each fold's ranking is fitted to the other folds' outcomes, so the folds' results are correlated.
# That at most doubles the variance of their mean.
FOLD_DEPENDENCE = np.sqrt(2)
QINI_POINTS = 20
ROWS_A_GROUP = 10  # of the smaller arm


@dataclass(frozen=True, eq=False)
class Ranking:
    """Each row's span in its fold's order, best first, from 0 to 1. Rows that tie share one span."""

    starts: np.ndarray
    ends: np.ndarray

    @property
    def middles(self) -> np.ndarray:
        return (self.starts + self.ends) / 2

    def top(self, share: float) -> np.ndarray:
        """How much of each row is within the best `share`."""
        return np.clip((share - self.starts) / (self.ends - self.starts), 0, 1)


def rank(priority: np.ndarray, rows: np.ndarray, folds: Folds) -> Ranking:
    """Ranks the marked rows within each fold, because the folds' models differ in level by chance."""
    starts, ends = np.zeros(len(priority)), np.ones(len(priority))
    for fold in range(folds.count):
        at = np.flatnonzero(rows & (folds.of_row == fold))
        _, tie, counts = np.unique(-priority[at], return_inverse=True, return_counts=True)
        ends[at] = np.cumsum(counts)[tie] / max(len(at), 1)
        starts[at] = ends[at] - counts[tie] / max(len(at), 1)
    return Ranking(starts, ends)


def ranked_groups(
    comparison: Comparison, effects: np.ndarray, ranking: Ranking, most: int = 5
) -> pd.DataFrame:
    """Sorted GATEs, best-ranked group first (Chernozhukov, Demirer, Duflo and Fernández-Val 2018).

    The columns are those of group_effects, with `lowest` and `highest` predicted effects.
    """
    arm, supported = comparison.study.arm, comparison.supported
    smaller = min(np.sum(supported & (arm == index)) for index in (0, comparison.index))
    for groups in range(int(np.clip(smaller // ROWS_A_GROUP, 1, most)), 0, -1):
        group = np.minimum(ranking.middles * groups, groups - 1).astype(np.int64)
        table = group_effects(comparison, group, groups, effects, smallest=1)
        table = table[table["rows"] > 0]
        if not table["estimate"].isna().any():
            break
    spans = pd.Series(effects[supported]).groupby(group[supported]).agg(lowest="min", highest="max")
    return table.join(spans).reset_index(drop=True)


def qini_curve(comparison: Comparison, ranking: Ranking) -> pd.DataFrame:
    """The Qini curve (Radcliffe 2007): the sum of AIPW scores over the best-ranked `share` of the rows.

    `random` is the gain of a random share, and `low` to `high` the band for `gain` against `random`.
    """
    population, cluster = comparison.population, comparison.study.cluster
    rows = population.sum()
    average = comparison.effect.point
    centred = comparison.effect.values - average * population
    lines = [(0.0, 0.0, 0.0, 0.0, 0.0)]
    for share in np.linspace(0, 1, QINI_POINTS + 1)[1:]:
        extra = Scores(centred * (ranking.top(share) - share), population, cluster).mean().times(rows)
        extra, random = extra.widened(FOLD_DEPENDENCE), share * average * rows
        lines.append((share, random + extra.estimate, random + extra.low, random + extra.high, random))
    return pd.DataFrame(lines, columns=["share", "gain", "low", "high", "random"])

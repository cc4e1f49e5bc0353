"""A quick least-squares estimate of an arm's effect, for comparing choices of columns."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from liftscope.nuisance.scores import Estimate, Scores
from liftscope.study.sampling import subsample
from liftscope.study.study import Study

CLIP = 6  # standard deviations, so that an outlier has little leverage
RIDGE = 1e-6
MOST_PRODUCTS = 2e9  # rows times columns squared
FEWEST_ROWS = 10_000
CHUNK = 16_384
ARM, OUTCOME = -2, -1


class LinearAdjustment:
    """The regression of the outcome on one arm and the features, within the study's strata.

    One pass gives the correlations of the columns, the arm and the outcome; any subset is solved from those.
    """

    def __init__(self, study: Study, index: int, rows: np.ndarray | None = None) -> None:
        rows = np.arange(len(study.y)) if rows is None else rows
        most = max(int(MOST_PRODUCTS / (study.x.shape[1] + 2) ** 2), FEWEST_ROWS)
        rows = subsample(most, rows[np.isin(study.arm[rows], (0, index))], 0)
        self.slots = study.design.encoding.feature_slots
        self.cluster = None if study.cluster is None else pd.factorize(study.cluster[rows])[0]
        treated, y, weights = (study.arm[rows] == index) * 1.0, study.y[rows], study.weights[rows]
        if (known := study.known_propensities) is not None:
            treated -= known[rows, index] / (known[rows, index] + known[rows, 0])
        unit = y.std() or 1.0
        table = np.empty((len(rows), study.x.shape[1] + 2), dtype=np.float32)
        np.clip(study.x[rows], -CLIP, CLIP, out=table[:, :ARM])
        table[:, ARM], table[:, OUTCOME] = treated, (y - y.mean()) / unit

        table -= (weights / weights.sum()).astype(np.float32) @ table
        self.freedom = len(rows) - 1
        for _, codes in study.strata:
            own = pd.factorize(codes[rows])[0]
            shares = (weights / np.bincount(own, weights)[own]).astype(np.float32)
            table -= (sparse.csr_array((shares, (own, np.arange(len(own))))) @ table)[own]
            self.freedom -= own.max()
        if study.weight is not None:
            table *= np.sqrt(weights, dtype=np.float32)[:, None]
        chunks = (table[at : at + CHUNK].astype(float) for at in range(0, len(rows), CHUNK))
        products = np.sum([chunk.T @ chunk for chunk in chunks], axis=0)
        norms = np.sqrt(np.where(np.diag(products) > 1e-6, np.diag(products), np.inf))
        self.table, self.norms, self.unit = table, norms, unit
        self.correlations = products / np.outer(norms, norms)
        np.fill_diagonal(self.correlations, 1 + RIDGE)

    def kept(self, without: Collection[str] = ()) -> list[int]:
        return [slot for name, slots in self.slots.items() if name not in without for slot in slots.tolist()]

    def slopes(self, target: int, on: Sequence[int]) -> np.ndarray:
        """Standardised."""
        return np.linalg.solve(self.correlations[np.ix_(on, on)], self.correlations[on, target])

    def unexplained(self, target: int, on: Sequence[int]) -> float:
        return max(float(1 - self.correlations[on, target] @ self.slopes(target, on)), RIDGE)

    def _residual(self, target: int, on: Sequence[int]) -> np.ndarray:
        combination = np.zeros(len(self.norms))
        combination[target] = 1
        if np.isfinite(self.norms[target]):
            combination[on] = -self.slopes(target, on) * self.norms[target] / self.norms[on]
        return (self.table @ combination.astype(np.float32)).astype(float)

    def effect(self, without: Collection[str] = (), target: int = OUTCOME) -> Estimate:
        """By partialling out (Frisch and Waugh 1933). A feature as the `target` is in its matrix units."""
        kept = self.kept(without)
        arm, outcome = self._residual(ARM, kept), self._residual(target, kept)
        found = Scores(arm * outcome, arm * arm, self.cluster).mean()
        overfit = np.sqrt(len(arm) / max(self.freedom - len(kept), 1))
        return found.widened(overfit).times(self.unit if target == OUTCOME else 1)

    def shifts(self) -> pd.Series:
        """For each feature, how far the effect moves when it alone is left out."""
        inverse = np.linalg.inv(self.correlations[:OUTCOME, :OUTCOME])
        slopes = inverse @ self.correlations[:OUTCOME, OUTCOME]
        moves = [
            -inverse[-1, at] @ np.linalg.solve(inverse[np.ix_(at, at)], slopes[at])
            for at in self.slots.values()
        ]
        scale = self.unit * np.nan_to_num(self.norms[OUTCOME], posinf=0) / self.norms[ARM]
        return pd.Series(
            np.multiply(moves, scale), pd.Index(list(self.slots), dtype=object, tupleize_cols=False)
        )

    def noise(self, target: int, on: Sequence[int]) -> float:
        """The residual variance."""
        return self.unexplained(target, on) * self.norms[target] ** 2 / max(self.freedom - len(on), 1)

    @cached_property
    def design_effects(self) -> np.ndarray:
        """For each column, the factor by which clusters raise the variance of its difference between arms."""
        if self.cluster is None:
            return np.ones(len(self.norms))
        arm = self.table[:, ARM]
        sums = sparse.csr_array((arm, (self.cluster, np.arange(len(arm))))) @ self.table
        return np.maximum((sums * sums).sum(axis=0) * len(arm) / (self.norms * self.norms[ARM]) ** 2, 1)

"""Which rows are held out together."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

FOLDS = 5
MOST_DEALS = 20

Record = TypeVar("Record", bound=Any)


@dataclass(frozen=True, eq=False)
class Folds:
    of_row: np.ndarray
    count: int = FOLDS

    def __getitem__(self, rows: np.ndarray) -> "Folds":
        return Folds(self.of_row[rows], self.count)

    def held(self, fold: int) -> np.ndarray:
        return np.flatnonzero(self.of_row == fold)

    def training(self, fold: int) -> np.ndarray:
        return np.flatnonzero(self.of_row != fold)


def make_folds(arm: np.ndarray, cluster: np.ndarray | None, seed: int, count: int = FOLDS) -> Folds:
    """Deal whole clusters, arm by arm, round the folds."""
    unit = np.arange(len(arm)) if cluster is None else cluster
    # A cluster of mixed arms goes with its rarest, so that a small arm is spread over the folds too.
    rarity = np.argsort(np.argsort(-np.bincount(arm), kind="stable"))
    stratum = np.zeros(unit.max() + 1, dtype=np.int64)
    np.maximum.at(stratum, unit, rarity[arm])
    random, dealt = np.random.default_rng(seed), np.empty(len(stratum), dtype=np.int8)
    for _ in range(MOST_DEALS):
        shuffled = random.permutation(len(stratum))
        dealt[shuffled[np.argsort(stratum[shuffled], kind="stable")]] = np.arange(len(stratum)) % count
        # An arm that shares its few clusters with a rarer one can fall into one fold, whose fit lacks it.
        if cluster is None or (np.bincount(np.unique(arm * count + dealt[unit]) // count) != 1).all():
            break
    return Folds(dealt[unit], count)


def best_by_other_folds(losses: np.ndarray) -> np.ndarray:
    """From (folds, settings) held-out losses, each fold's best setting as the other folds see it.

    A fold has no say in its own setting, so that its rows' predictions do not follow their outcomes.
    """
    return np.argmin(losses.sum(axis=0) - losses, axis=1)


def take_rows(record: Record, rows: np.ndarray, *fields: str) -> Record:
    """A copy of a dataclass with these array fields indexed by `rows`. A field that is None stays None."""
    arrays = {name: getattr(record, name) for name in fields}
    return replace(record, **{name: array[rows] for name, array in arrays.items() if array is not None})

"""Cross-fitting folds."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

FOLDS = 5
MOST_DRAWS = 20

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
    """Random folds of whole clusters, stratified by arm."""
    unit = np.arange(len(arm)) if cluster is None else cluster
    # A cluster of mixed arms goes with its rarest, so that a small arm is spread over the folds too.
    rarity = np.argsort(np.argsort(-np.bincount(arm), kind="stable"))
    stratum = np.zeros(unit.max() + 1, dtype=np.int64)
    np.maximum.at(stratum, unit, rarity[arm])
    random, fold_of = np.random.default_rng(seed), np.empty(len(stratum), dtype=np.int8)
    for _ in range(MOST_DRAWS):
        shuffled = random.permutation(len(stratum))
        fold_of[shuffled[np.argsort(stratum[shuffled], kind="stable")]] = np.arange(len(stratum)) % count
        # Draw again if an arm fell wholly in one fold, whose training rows would then lack it.
        if cluster is None or (np.bincount(np.unique(arm * count + fold_of[unit]) // count) != 1).all():
            break
    return Folds(fold_of[unit], count)


def best_by_other_folds(losses: np.ndarray) -> np.ndarray:
    """From (folds, settings) held-out losses, each fold's best setting by the other folds' losses.

    Leaving out a fold's own loss keeps its outcomes from leaking into its predictions.
    """
    others = losses.sum(axis=0) - losses
    least = others.min(axis=1, keepdims=True)
    # The first of settings that tie, or rounding would choose among them.
    return np.argmax(others <= least + 1e-12 * np.abs(least), axis=1)


def take_rows(record: Record, rows: np.ndarray, *fields: str) -> Record:
    """A copy of a dataclass with these array fields indexed by `rows`. A field that is None stays None."""
    arrays = {name: getattr(record, name) for name in fields}
    return replace(record, **{name: array[rows] for name, array in arrays.items() if array is not None})

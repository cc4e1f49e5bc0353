"""Cross-fitted models. Each is a frozen record of plain data that holds one fit for every fold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from liftscope.regressors.folds import FOLDS, Folds
from liftscope.regressors.parallel import parallel_map, single_threaded_blas

CHUNK = 32_768  # rows that are predicted at a time


class Model(Protocol):
    def predict(self, batch: "Batch") -> np.ndarray:
        """(rows, outputs) from the fit that left out the batch's fold."""


class Batch:
    """Rows to predict with one fold's fits. Predictions are cached, because stacks share members."""

    def __init__(self, x: np.ndarray, fold: int) -> None:
        self.x, self.fold = x, fold
        self._known: dict[Model, np.ndarray] = {}

    def of(self, model: Model) -> np.ndarray:
        if model not in self._known:
            self._known[model] = model.predict(self)
        return self._known[model]


class HeldOut:
    """Predictions for the studied rows, each from the fits that did not see its fold."""

    def __init__(self, x: np.ndarray, folds: Folds) -> None:
        held = enumerate(map(folds.held, range(folds.count)))
        parts = [(rows[at : at + CHUNK], fold) for fold, rows in held for at in range(0, len(rows), CHUNK)]
        self._batches = [Batch(x[rows], fold) for rows, fold in parts]
        self._place = np.argsort(np.concatenate([rows for rows, _ in parts]))

    def __call__(self, model: Model) -> np.ndarray:
        return np.concatenate(parallel_map(lambda batch: batch.of(model), self._batches))[self._place]


def in_chunks(predict: Callable[[np.ndarray], np.ndarray], x: np.ndarray, size: int) -> np.ndarray:
    return np.concatenate([predict(x[start : start + size]) for start in range(0, max(len(x), 1), size)])


@single_threaded_blas()
def predict_fold(model: Model, x: np.ndarray, fold: int) -> np.ndarray:
    return in_chunks(lambda chunk: Batch(chunk, fold).of(model), x, CHUNK)


@single_threaded_blas()
def predict_new(model: Model, x: np.ndarray) -> np.ndarray:
    """Predictions for rows that no fit saw: the mean over folds."""
    return np.mean(parallel_map(lambda fold: predict_fold(model, x, fold), range(FOLDS)), axis=0)


@dataclass(frozen=True, eq=False)
class Constant:
    values: np.ndarray  # (folds, outputs)

    def predict(self, batch: Batch) -> np.ndarray:
        return np.tile(self.values[batch.fold], (len(batch.x), 1))


@dataclass(frozen=True, eq=False)
class PerArm:
    """Models side by side, one output each."""

    models: tuple[Model, ...]

    def predict(self, batch: Batch) -> np.ndarray:
        return np.hstack([batch.of(model) for model in self.models])


@dataclass(frozen=True, eq=False)
class Output:
    model: Model
    index: int

    def predict(self, batch: Batch) -> np.ndarray:
        return batch.of(self.model)[:, [self.index]]


@dataclass(frozen=True, eq=False)
class Contrast:
    """Effects from a model of each arm's outcome."""

    outcomes: Model

    def predict(self, batch: Batch) -> np.ndarray:
        outcomes = batch.of(self.outcomes)
        return outcomes[:, 1:] - outcomes[:, :1]


@dataclass(frozen=True, eq=False)
class FirstColumns:
    """A model of a wider matrix, of which it sees only the first columns."""

    model: Model
    columns: int

    def predict(self, batch: Batch) -> np.ndarray:
        return Batch(np.ascontiguousarray(batch.x[:, : self.columns]), batch.fold).of(self.model)


@dataclass(frozen=True, eq=False)
class Clipped:
    model: Model
    limit: float

    def predict(self, batch: Batch) -> np.ndarray:
        return np.clip(batch.of(self.model), -self.limit, self.limit)

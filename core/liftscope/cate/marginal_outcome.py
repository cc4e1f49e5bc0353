"""Effects that go with a person's usual outcome.

A campaign tends to add most where people were likely to buy anyway. So the usual outcome serves an effect
model as a further column, as a scale, and as a sign of which columns matter.
"""

from dataclasses import dataclass, replace

import numpy as np

from liftscope.regressors.models import Batch, Model
from liftscope.regressors.ramps import ramps_within
from liftscope.regressors.task import Learner, Task

SAMPLE_ROWS = 8_000


@dataclass(frozen=True, eq=False)
class MarginalOutcome:
    """The expected outcome over the study's mix of arms."""

    outcomes: Model
    shares: np.ndarray

    def predict(self, batch: Batch) -> np.ndarray:
        return batch.of(self.outcomes) @ self.shares[:, None]


@dataclass(frozen=True, eq=False)
class OutcomeScale:
    """How far a change in odds, or in rate, moves an outcome. Its noise variance goes the same way."""

    usual: Model
    floor: float
    binary: bool

    def of(self, usual: np.ndarray) -> np.ndarray:
        return np.maximum(usual * (1 - usual) if self.binary else usual, self.floor)

    def predict(self, batch: Batch) -> np.ndarray:
        return self.of(batch.of(self.usual))


def fit_outcome_scale(task: Task, usual: Model) -> OutcomeScale | None:
    """For yes/no outcomes, and for those such as spend that are often zero and never less."""
    mean = float(task.y.mean())
    if task.binary:
        return OutcomeScale(usual, mean * (1 - mean) / 5, True)
    if np.mean(task.y == 0) > 0.2 and np.mean(task.y < 0) < 0.01 and mean > 0:
        return OutcomeScale(usual, mean / 5, False)
    return None


@dataclass(frozen=True, eq=False)
class Product:
    model: Model
    scale: Model

    def predict(self, batch: Batch) -> np.ndarray:
        return batch.of(self.model) * batch.of(self.scale)


def fit_scaled(task: Task, learner: Learner, scale: Model, held_scale: np.ndarray) -> Model:
    """The target as a multiple of `scale`, whose held-out values are also its variance."""
    return Product(learner(replace(task, y=task.y / held_scale, weight=task.weights * held_scale)), scale)


@dataclass(frozen=True, eq=False)
class Augmented:
    """A model whose last column is another model's prediction."""

    model: Model
    extra: Model

    def predict(self, batch: Batch) -> np.ndarray:
        return Batch(extend(batch.x, batch.of(self.extra)), batch.fold).of(self.model)


def extend(x: np.ndarray, column: np.ndarray) -> np.ndarray:
    return np.column_stack([x, column.astype(np.float32)])


def column_prior(x: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Each column's prior weight, with a mean of one. A third is even; the rest follows the outcome."""
    rows = np.random.default_rng(0).permutation(len(x))[:SAMPLE_ROWS]
    ramps = ramps_within(x[rows], most=5, total=200)
    basis, target = ramps(x[rows]).astype(float), usual[rows] - usual[rows].mean()
    basis -= basis.mean(axis=0)
    gram = basis.T @ basis
    slopes = np.linalg.solve(gram + 0.01 * np.sqrt(len(rows)) * np.eye(len(ramps)), basis.T @ target)
    within = gram * (ramps.columns == ramps.columns[:, None])
    spread = np.sqrt(np.maximum(np.bincount(ramps.columns, slopes * (within @ slopes), x.shape[1]), 0))
    return (1 + 2 * spread / spread.mean()) / 3 if spread.any() else np.ones(x.shape[1])

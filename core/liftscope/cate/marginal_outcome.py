"""The marginal outcome m(x), as an aid to modelling the effect.

Effects often grow with the baseline, so m(x) serves as an extra feature, as a scale, and as a prior on which
columns matter.
"""

from dataclasses import dataclass, replace

import numpy as np

from liftscope.regressors.blend import Blend
from liftscope.regressors.models import Batch, Constant, Model
from liftscope.regressors.ramps import ramps_within
from liftscope.regressors.task import Learner, Task

SAMPLE_ROWS = 8_000


@dataclass(frozen=True, eq=False)
class MarginalOutcome:
    """m(x) = sum_a share_a mu_a(x)."""

    outcomes: Model
    shares: np.ndarray

    def predict(self, batch: Batch) -> np.ndarray:
        return batch.of(self.outcomes) @ self.shares[:, None]


@dataclass(frozen=True, eq=False)
class OutcomeScale:
    """The variance function: m (1 - m), or m. A constant odds or rate ratio gives an effect in proportion."""

    marginal: Model
    floor: float
    binary: bool

    def of(self, marginal: np.ndarray) -> np.ndarray:
        return np.maximum(marginal * (1 - marginal) if self.binary else marginal, self.floor)

    def predict(self, batch: Batch) -> np.ndarray:
        return self.of(batch.of(self.marginal))


def fit_outcome_scale(task: Task, marginal: Model) -> OutcomeScale | None:
    """For binary outcomes and zero-inflated non-negative ones, such as spend; otherwise None."""
    mean = float(task.y.mean())
    if task.binary:
        return OutcomeScale(marginal, mean * (1 - mean) / 5, True)
    if (task.counts or np.mean(task.y == 0) > 0.2) and np.mean(task.y < 0) < 0.01 and mean > 0:
        return OutcomeScale(marginal, mean / 5, False)
    return None


@dataclass(frozen=True, eq=False)
class Product:
    model: Model
    scale: Model

    def predict(self, batch: Batch) -> np.ndarray:
        return batch.of(self.model) * batch.of(self.scale)


def fit_scaled(task: Task, learner: Learner, scale: Model, held_scale: np.ndarray) -> Model:
    """Fit target = scale(x) g(x), with a noise variance proportional to the scale."""
    return Product(learner(replace(task, y=task.y / held_scale, weight=task.weights * held_scale)), scale)


@dataclass(frozen=True, eq=False)
class Augmented:
    """A model whose last column is another model's prediction."""

    model: Model
    extra: Model

    def predict(self, batch: Batch) -> np.ndarray:
        return Batch(extend(batch.x, batch.of(self.extra)), batch.fold).of(self.model)


def standardised_model(model: Model, held_out: np.ndarray, folds: int) -> Model:
    """As a column on the features' scale, whatever the outcome's."""
    centre, spread = Constant(np.full((folds, 1), held_out.mean())), held_out.std() or 1.0
    return Blend((model, centre), np.tile([1 / spread, -1 / spread], (folds, 1)))


def extend(x: np.ndarray, column: np.ndarray) -> np.ndarray:
    return np.column_stack([x, column.astype(np.float32)])


def column_prior(x: np.ndarray, marginal: np.ndarray) -> np.ndarray:
    """Each column's prior weight, with mean one: a third uniform, the rest by its importance for m(x)."""
    rows = np.random.default_rng(0).permutation(len(x))[:SAMPLE_ROWS]
    ramps = ramps_within(x[rows], most=5, total=200)
    basis, target = ramps(x[rows]).astype(float), marginal[rows] - marginal[rows].mean()
    basis -= basis.mean(axis=0)
    gram = basis.T @ basis
    slopes = np.linalg.solve(gram + 0.01 * np.sqrt(len(rows)) * np.eye(len(ramps)), basis.T @ target)
    within = gram * (ramps.columns == ramps.columns[:, None])
    spread = np.sqrt(np.maximum(np.bincount(ramps.columns, slopes * (within @ slopes), x.shape[1]), 0))
    return (1 + 2 * spread / spread.mean()) / 3 if spread.any() else np.ones(x.shape[1])

"""The models that a transfer is made of. Their matrix has the target's columns and then the sources'."""

from dataclasses import dataclass

import numpy as np
import torch

from liftscope.regressors.links import Link, to_mean
from liftscope.regressors.models import Batch
from liftscope.regressors.network import SHARED_WIDTH, Weights, represent, scores, select
from liftscope.transfer.matching import InputMap

FIRST_BUMP = 1 + SHARED_WIDTH
KNOT_ROWS = 2_000
BUMP_WIDTH = 0.15  # standard deviations


@dataclass(frozen=True, eq=False)
class Basis:
    """A source network's features: a constant, the representation, bumps on it, and each head's score.

    The bumps are narrow random features. They let the target fit local departures from every source.
    """

    input_map: InputMap
    weights: Weights  # a network for each fold
    scale: float
    slopes: np.ndarray  # (folds, shared width, bumps)
    knots: np.ndarray  # (folds, bumps)

    @property
    def first_head(self) -> int:
        return FIRST_BUMP + self.knots.shape[1]

    def predict(self, batch: Batch) -> np.ndarray:
        weights, inputs = select(self.weights, [batch.fold]), self.input_map(batch.x)
        outputs, shared = scores(weights, inputs)[0], _represent(weights, inputs)
        bumps = np.maximum(1 - np.abs(shared @ self.slopes[batch.fold] - self.knots[batch.fold]), 0)
        return np.hstack([np.ones_like(inputs[:, :1]), shared, bumps, self.scale * outputs])


def _represent(weights: Weights, inputs: np.ndarray) -> np.ndarray:
    return represent(list(map(torch.from_numpy, weights)), torch.from_numpy(inputs)[None])[0].numpy()


def make_basis(
    input_map: InputMap, weights: Weights, scale: float, x: np.ndarray, bumps: int, seed: int
) -> Basis:
    """Bumps lie along random directions, and peak at evenly spaced quantiles of the rows of `x`."""
    random = np.random.default_rng(seed)
    inputs = input_map(x[random.permutation(len(x))[:KNOT_ROWS]])
    shared = np.array([_represent(select(weights, [fold]), inputs) for fold in range(len(weights[0]))])
    slopes = random.standard_normal((len(shared), SHARED_WIDTH, bumps), dtype=np.float32)
    slopes /= BUMP_WIDTH * (shared @ slopes).std(axis=1, keepdims=True) + 1e-6
    places = (len(inputs) * np.linspace(0.5, 0.98, bumps)).astype(int)
    knots = np.sort(shared @ slopes, axis=1)[:, places, np.arange(bumps)]
    return Basis(input_map, weights, scale, slopes, knots)


@dataclass(frozen=True, eq=False)
class Readout:
    """Each arm's outcome, as a weighted sum of a basis."""

    basis: Basis
    weights: np.ndarray  # (folds, basis columns, arms)
    link: Link

    def predict(self, batch: Batch) -> np.ndarray:
        return to_mean(batch.of(self.basis) @ self.weights[batch.fold], self.link)

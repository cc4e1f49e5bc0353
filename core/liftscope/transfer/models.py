"""The models that a transfer is made of. Their matrix has the target's columns and then the sources'."""

from dataclasses import dataclass

import numpy as np
import torch

from liftscope.learners.links import Link, to_mean
from liftscope.learners.models import Batch, Model
from liftscope.neural.network import SHARED_WIDTH, Weights, represent, scores, select
from liftscope.transfer.matching import Feed

FIRST_HEAD = 1 + SHARED_WIDTH


@dataclass(frozen=True, eq=False)
class Basis:
    """What a stack of networks makes of a row: a one, its representation, and every head's score."""

    feed: Feed
    weights: Weights  # a network for each fold
    scale: float

    def predict(self, batch: Batch) -> np.ndarray:
        weights, inputs = select(self.weights, [batch.fold]), self.feed(batch.x)
        outputs = scores(weights, inputs)[0]
        shared = represent(list(map(torch.from_numpy, weights)), torch.from_numpy(inputs)[None])[0]
        return np.hstack([np.ones_like(inputs[:, :1]), shared.numpy(), self.scale * outputs])


@dataclass(frozen=True, eq=False)
class Readout:
    """Each arm's outcome, as a weighted sum of a basis."""

    basis: Basis
    weights: np.ndarray  # (folds, basis columns, arms)
    link: Link

    def predict(self, batch: Batch) -> np.ndarray:
        return to_mean(batch.of(self.basis) @ self.weights[batch.fold], self.link)


@dataclass(frozen=True, eq=False)
class Own:
    """A model of the target alone, which sees only its own columns."""

    model: Model
    columns: int

    def predict(self, batch: Batch) -> np.ndarray:
        return Batch(np.ascontiguousarray(batch.x[:, : self.columns]), batch.fold).of(self.model)

"""Stacks of TARNets. Folds, penalties and source studies are the leading axis of every weight."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch.nn.functional import elu

from liftscope.regressors.links import Link, to_mean
from liftscope.regressors.models import Batch
from liftscope.regressors.ramps import Ramps, ramps_within

SHARED_WIDTH = 48
HEAD_WIDTH = 24
CLIP = 5.0  # standard deviations
CHUNK = 4_096

# Weights and biases in turn: two shared layers (networks, in, out), two of heads (networks, arms, in, out).
Weights = tuple[np.ndarray, ...]


@dataclass(frozen=True, eq=False)
class NetworkInputs:
    """A network's inputs: the encoded columns, clipped, and ramps of those with over two values."""

    centres: np.ndarray
    ramps: Ramps
    ramp_centres: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        plain = np.clip(x - self.centres, -CLIP, CLIP)
        return np.hstack([plain, self.ramps(x) - self.ramp_centres], dtype=np.float32)

    @property
    def columns(self) -> np.ndarray:
        """The encoded column behind each input."""
        return np.concatenate([np.arange(len(self.centres)), self.ramps.columns])


def fit_inputs(x: np.ndarray, ramps_a_column: int) -> NetworkInputs:
    ramps = ramps_within(x, most=max(ramps_a_column, 1), total=min(320, 6e7 / len(x)))
    continuous = np.bincount(ramps.columns)[ramps.columns] > 1
    ramps = Ramps(ramps.columns[continuous], ramps.starts[continuous], ramps.widths[continuous])
    sample = x[:: max(len(x) // 20_000, 1)]
    return NetworkInputs(sample.mean(axis=0), ramps, ramps(sample).mean(axis=0))


def initial_weights(networks: int, inputs: int, arms: int, seed: int) -> Weights:
    """All heads start equal, so the initial effect is zero."""
    random = np.random.default_rng(seed)
    weights = []
    for depth, (before, after) in enumerate(pairwise([inputs, SHARED_WIDTH, SHARED_WIDTH, HEAD_WIDTH, 1])):
        matrix = random.normal(0, 0.5 / np.sqrt(before), (networks, before, after))
        layer = [matrix, np.zeros((networks, 1, after))]
        weights += layer if depth < 2 else [np.repeat(array[:, None], arms, axis=1) for array in layer]
    return tuple(weight.astype(np.float32) for weight in weights)


def represent(weights: list[torch.Tensor], inputs: torch.Tensor) -> torch.Tensor:
    """(networks, rows, inputs) to (networks, rows, shared width)."""
    hidden = elu(torch.baddbmm(weights[1], inputs, weights[0]))
    return elu(torch.baddbmm(weights[3], hidden, weights[2]))


def heads(weights: list[torch.Tensor], shared: torch.Tensor) -> torch.Tensor:
    """(networks, arms, rows, shared width) to (networks, arms, rows) scores, each arm by its own head."""
    first, first_bias, last, last_bias = (weight.flatten(0, 1) for weight in weights[4:])
    hidden = elu(torch.baddbmm(first_bias, shared.flatten(0, 1), first))
    return torch.baddbmm(last_bias, hidden, last).view(shared.shape[:3])


def scores(weights: Weights, inputs: np.ndarray) -> np.ndarray:
    """(networks, rows, arms): every network's score for every arm."""
    tensors = [torch.from_numpy(np.ascontiguousarray(weight)) for weight in weights]
    networks, arms = weights[4].shape[:2]
    parts = []
    with torch.inference_mode():
        torch.set_num_threads(1)  # see regressors.parallel
        for chunk in torch.from_numpy(inputs).split(CHUNK):
            shared = represent(tensors, chunk.expand(networks, -1, -1))
            parts.append(heads(tensors, shared[:, None].expand(-1, arms, -1, -1)))
    return torch.cat(parts, dim=2).transpose(1, 2).numpy()


def select(weights: Weights, networks: np.ndarray | list[int] | slice) -> Weights:
    return tuple(weight[networks] for weight in weights)


@dataclass(frozen=True, eq=False)
class TarnetModel:
    """One network for each fold, as a model of each arm's outcome."""

    inputs: NetworkInputs
    weights: Weights
    centres: np.ndarray  # for each fold, the score that an output of zero stands for
    scales: np.ndarray
    link: Link

    def predict(self, batch: Batch) -> np.ndarray:
        fold = batch.fold
        raw = scores(select(self.weights, slice(fold, fold + 1)), self.inputs(batch.x))[0]
        return to_mean(self.centres[fold] + self.scales[fold] * raw.astype(float), self.link)

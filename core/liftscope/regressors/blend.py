"""Stacking: convex combinations of models, weighted by held-out loss (Wolpert 1992; Breiman 1996)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.optimize import nnls
from scipy.special import softmax

from liftscope.regressors.folds import FOLDS
from liftscope.regressors.links import Link, slope, to_mean, to_score
from liftscope.regressors.models import Batch, HeldOut, Model
from liftscope.regressors.task import Task

DRAWS = 20
PRIOR_DRAWS = 3_000
CONCENTRATION = 0.4  # of the Dirichlet prior; below one it favours sparse weights
BLOCKS_A_FOLD = 24
SMALLEST_WEIGHT = 0.02  # lighter members cost more time in scoring than they add


@dataclass(frozen=True, eq=False)
class Blend:
    members: tuple[Model, ...]
    weights: np.ndarray  # (folds, members)
    link: Link = "identity"

    def predict(self, batch: Batch) -> np.ndarray:
        weighted = zip(self.weights[batch.fold], self.members, strict=True)
        scores = [weight * to_score(batch.of(member), self.link) for weight, member in weighted if weight]
        return to_mean(reduce(np.add, scores), self.link)


def make_blend(members: Sequence[Model], weights: np.ndarray, link: Link = "identity") -> Blend:
    used = np.flatnonzero(weights.any(axis=0))
    return Blend(tuple(members[index] for index in used.tolist()), weights[:, used], link)


def blend_weights(task: Task, predictions: np.ndarray, prior: np.ndarray | None = None) -> np.ndarray:
    """(folds, members) weights w on the simplex that minimise |y - predictions w|^2 on the other folds.

    They are averaged over Bayesian bootstrap draws (Rubin 1981), so that a narrow win does not take all the
    weight. With a `prior` weight for each member, they are the posterior mean under a Dirichlet prior.
    """
    random = np.random.default_rng(task.seed)
    errors = (predictions - task.held_target[:, None]) * np.sqrt(task.weights)[:, None]
    unit = np.arange(len(errors)) if task.cluster is None else task.cluster
    blocks = task.folds.count * BLOCKS_A_FOLD
    block = random.integers(BLOCKS_A_FOLD, size=unit.max() + 1, dtype=np.int16)[unit]
    block += task.folds.of_row * np.int16(BLOCKS_A_FOLD)
    ends = np.cumsum(np.bincount(block, minlength=blocks))
    parts = [errors[rows] for rows in np.split(np.argsort(block, kind="stable"), ends[:-1])]
    products = np.array([part.T @ part for part in parts])
    draws = random.exponential(size=(DRAWS, blocks))
    dirichlet = None if prior is None else random.dirichlet(CONCENTRATION * prior / prior.sum(), PRIOR_DRAWS)
    weights = np.empty((task.folds.count, errors.shape[1]))
    for fold in range(task.folds.count):
        others = np.arange(blocks) // BLOCKS_A_FOLD != fold
        drawn = np.tensordot(draws[:, others], products[others], axes=1)
        options = np.array([_minimise_on_simplex(product) for product in drawn])
        weights[fold] = options.mean(axis=0)
        if dirichlet is not None:
            rows = task.folds.training(fold)
            options = np.vstack([dirichlet, options])
            losses = ((options @ products[others].sum(axis=0)) * options).sum(axis=1)
            cluster = None if task.cluster is None else unit[rows]
            noise = _noise_variance(errors[rows], weights[fold], options, cluster)
            weights[fold] = softmax(-(losses - losses.min()) / (2 * noise)) @ options
    weights[weights < SMALLEST_WEIGHT] = 0
    return weights / weights.sum(axis=1, keepdims=True)


def _noise_variance(
    errors: np.ndarray, best: np.ndarray, options: np.ndarray, cluster: np.ndarray | None
) -> np.ndarray:
    """A sandwich estimate of the noise variance along each option's difference from the best weights.

    It exceeds the mean squared error where that difference rests on outliers or on clustered rows.
    """
    residual = errors @ best
    differences = errors - residual[:, None]
    influence = differences * residual[:, None]
    if cluster is not None:
        influence = np.transpose([np.bincount(cluster, column) for column in influence.T])
    sandwich = ((options @ (influence.T @ influence)) * options).sum(axis=1)
    squares = ((options @ (differences.T @ differences)) * options).sum(axis=1)
    return np.maximum(sandwich / np.maximum(squares, 1e-300), np.mean(residual**2) + 1e-300)


def _minimise_on_simplex(product: np.ndarray) -> np.ndarray:
    """The w >= 0 with a sum of one that minimises w' product w."""
    values, vectors = np.linalg.eigh(product / max(np.trace(product), 1e-300))
    root = np.sqrt(np.maximum(values, 1e-14))[:, None] * vectors.T
    weights = nnls(np.vstack([root, np.ones(len(root))]), np.eye(len(root) + 1)[-1], maxiter=1000)[0]
    return weights / weights.sum()


def blend(task: Task, members: Sequence[Model], *, link: Link = "identity") -> Blend:
    """Stack models of one output on the link's scale."""
    held_out = HeldOut(task.x, task.folds)
    means = np.hstack([held_out(member) for member in members])
    if link != "identity":
        task = _linearised(task, means, link)
    return make_blend(members, blend_weights(task, to_score(means, link)), link)


def _linearised(task: Task, means: np.ndarray, link: Link) -> Task:
    """The IRLS approximation to the likelihood, around the best member's predictions."""
    best = means[:, np.argmin(((means - task.y[:, None]) ** 2).sum(axis=0))]
    # The floor bounds the working response of a badly predicted row.
    curvature = np.maximum(slope(best, link), 1 / len(best))
    working = to_score(best, link) + (task.y - best) / curvature
    return Task(x=task.x, y=working, weight=curvature, folds=task.folds, cluster=task.cluster, seed=task.seed)


def weighted_sum(*terms: tuple[float, Model]) -> Blend:
    weights, members = zip(*terms, strict=True)
    return Blend(members, np.tile(weights, (FOLDS, 1)))

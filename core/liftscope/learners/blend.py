"""Blends of models, weighted by held-out loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from liftscope.learners.links import Link, slope, to_mean, to_score
from liftscope.learners.models import Batch, HeldOut, Model
from liftscope.learners.task import Task

DRAWS = 20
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
        return to_mean(np.sum(scores, axis=0), self.link)


def make_blend(members: Sequence[Model], weights: np.ndarray, link: Link = "identity") -> Blend:
    used = np.flatnonzero(weights.any(axis=0))
    return Blend(tuple(members[index] for index in used), weights[:, used], link)


def blend_weights(task: Task, predictions: np.ndarray) -> np.ndarray:
    """(folds, members) weights for (rows, members) held-out predictions of the task's target.

    They are non-negative, sum to one, and least square the error on the other folds. Averaging them over
    bootstrap draws keeps a member from taking all on a narrow win.
    """
    random = np.random.default_rng(task.seed)
    errors = (predictions - task.held_target[:, None]) * np.sqrt(task.weights)[:, None]
    unit = np.arange(len(errors)) if task.cluster is None else task.cluster
    blocks = task.folds.count * BLOCKS_A_FOLD
    block = (
        task.folds.of_row * np.int64(BLOCKS_A_FOLD)
        + random.integers(BLOCKS_A_FOLD, size=unit.max() + 1)[unit]
    )
    parts = np.split(
        errors[np.argsort(block, kind="stable")], np.cumsum(np.bincount(block, minlength=blocks))[:-1]
    )
    products = np.array([part.T @ part for part in parts])
    draws = random.exponential(size=(DRAWS, blocks))
    weights = np.empty((task.folds.count, errors.shape[1]))
    for fold in range(task.folds.count):
        others = np.arange(blocks) // BLOCKS_A_FOLD != fold
        drawn = np.tensordot(draws[:, others], products[others], axes=1)
        weights[fold] = np.mean([_least_on_simplex(product) for product in drawn], axis=0)
    weights[weights < SMALLEST_WEIGHT] = 0
    return weights / weights.sum(axis=1, keepdims=True)


def _least_on_simplex(product: np.ndarray) -> np.ndarray:
    """The w >= 0 with a sum of one that minimises w' product w."""
    values, vectors = np.linalg.eigh(product / max(np.trace(product), 1e-300))
    root = np.sqrt(np.maximum(values, 1e-14))[:, None] * vectors.T
    weights = nnls(np.vstack([root, np.ones(len(root))]), np.eye(len(root) + 1)[-1], maxiter=1000)[0]
    return weights / weights.sum()


def blend(task: Task, members: Sequence[Model], *, link: Link = "identity") -> Blend:
    """The best blend of one-output models of the task."""
    held_out = HeldOut(task.x, task.folds)
    means = np.hstack([held_out(member) for member in members])
    if link != "identity":
        task = _linearised(task, means, link)
    return make_blend(members, blend_weights(task, to_score(means, link)), link)


def _linearised(task: Task, means: np.ndarray, link: Link) -> Task:
    """The least-squares task that stands for the likelihood near the best member."""
    best = means[:, np.argmin(((means - task.y[:, None]) ** 2).sum(axis=0))]
    # The floor keeps one surprise from outweighing every other row.
    curvature = np.maximum(slope(best, link), 1 / len(best))
    working = to_score(best, link) + (task.y - best) / curvature
    return Task(x=task.x, y=working, weight=curvature, folds=task.folds, cluster=task.cluster, seed=task.seed)

"""CITA, the causal inference task affinity of a source to a study (after Aloui, Dong, Le and Tarokh 2023).

A row's gradient of the log-likelihood is its residual times the gradient of the network's output, and the
residual is noise plus the source's misfit. The Fisher diagonal is split the same way. With the noise at a
variance of one, I is the first part and M the second, and

    d^2 = (sum (sqrt(I[s,s]) - sqrt(I[s,t]))^2 + sum M[s,t]) / (sum I[s,s] + sum I[s,t] + sum M[s,t])

where [s,t] is source s's network on study t's rows. Summing I and M under the root would let the noise mask
a weak effect. The distance is minimised over permutations of the arms.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from liftscope.nuisance.outcomes import factual
from liftscope.nuisance.scores import Scores
from liftscope.regressors.folds import take_rows
from liftscope.regressors.links import Link, slope, to_mean, to_score
from liftscope.regressors.network import SHARED_WIDTH, Weights
from liftscope.transfer.fisher import Gradients

MOST_ARMS_TO_PERMUTE = 4  # beyond this, try only the permutation found by linear assignment
SWAP_Z = 3.0  # standard errors by which an exchange of arms must lower the loss
SWAP_MISFIT = 0.2  # the largest share of the misfit that may remain after it
RIDGES = np.logspace(-4, 4, 17)


@dataclass(frozen=True, eq=False, kw_only=True)
class CitaSample:
    """A sample of one study's rows, with the source network's inputs and held-out scores."""

    inputs: np.ndarray
    observed: np.ndarray  # the inputs whose columns the study has
    scores: np.ndarray  # (rows, heads), each from a network that did not train on the row
    arm: np.ndarray
    y: np.ndarray
    cluster: np.ndarray | None
    link: Link

    @staticmethod
    def of(study: Any, rows: np.ndarray, **seen: Any) -> "CitaSample":
        cluster = None if study.cluster is None else study.cluster[rows]
        return CitaSample(arm=study.arm[rows], y=study.y[rows], cluster=cluster, **seen)

    def __getitem__(self, rows: np.ndarray) -> "CitaSample":
        return take_rows(self, rows, "inputs", "scores", "arm", "y", "cluster")

    @property
    def arm_means(self) -> np.ndarray:
        """(arms, rows) weights that take each arm's mean."""
        member = self.arm == np.arange(self.arm.max() + 1)[:, None]
        return member / member.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Fisher:
    """A source's own I[s,s], with a line for each of its arms."""

    shared: np.ndarray
    head: np.ndarray

    def __getitem__(self, arms: Sequence[int]) -> "Fisher":
        return Fisher(self.shared[list(arms)], self.head[list(arms)])


@dataclass(frozen=True, kw_only=True)
class Distance:
    value: float  # the least over all relabellings of the study's arms
    as_used: float  # with the arms as `order` has them
    order: tuple[int, ...]  # for each of the study's arms, which of the source's matched arms stands for it
    errors: tuple[float, ...]  # for each arm, the source's root mean squared error once its level is shifted
    noises: tuple[float, ...]  # the same for the best model of the study

    @property
    def swapped(self) -> bool:
        return self.order != tuple(sorted(self.order))


@dataclass(frozen=True, eq=False)
class Measurement:
    distance: Distance
    gap: float
    size: float
    misfits: np.ndarray  # each row's part of sum M

    def on(self, rows: np.ndarray) -> float:
        """The distance under the chosen permutation, from the marked rows' outcomes alone."""
        misfit = self.misfits[rows].sum() * len(rows) / max(rows.sum(), 1)
        return _distance(self.gap, self.size, float(misfit))


def own_fisher(weights: Weights, sample: CitaSample, heads: Sequence[int]) -> Fisher:
    gradients = Gradients(weights, sample.inputs)
    parts = [gradients.squares(head, line[None]) for head, line in zip(heads, sample.arm_means, strict=True)]
    return Fisher(np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts]))


def fit_intercepts(
    scores: np.ndarray, y: np.ndarray, link: Link, weights: np.ndarray | None = None
) -> np.ndarray:
    """For each column of scores, the intercept that gives its residuals a weighted mean of zero."""
    weights = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    shifts = to_score(np.asarray(weights @ y), link) - weights @ scores
    for _ in range(0 if link == "identity" else 4):
        means = to_mean(scores + shifts, link)
        shifts += np.clip((weights @ y - weights @ means) / (weights @ slope(means, link)), -1, 1)
    return shifts


def recalibrated(scores: np.ndarray, arm: np.ndarray, y: np.ndarray, link: Link) -> np.ndarray:
    """(rows, arms) outcomes from scores, with one intercept refitted to the observed arms' outcomes."""
    return to_mean(scores + fit_intercepts(factual(scores, arm)[:, None], y, link), link)


def measure(
    weights: Weights, sample: CitaSample, heads: Mapping[str, Sequence[int]], own: Mapping[str, Fisher]
) -> dict[str, Measurement]:
    """The distance from each source in `own`. `heads` has any source's head for each of the study's arms."""
    gradients, arm_weights = Gradients(weights, sample.inputs), sample.arm_means
    row_weights, everyone = arm_weights.mean(axis=0), np.arange(len(sample.y))
    orders = {name: _permutations(sample, list(found)) for name, found in heads.items()}
    losses = {}
    for name, found in heads.items():
        scores = sample.scores[everyone[:, None], np.asarray(found)[orders[name]].T[sample.arm]]
        shifted = scores + fit_intercepts(scores, sample.y, sample.link, row_weights)
        losses[name] = (sample.y[:, None] - to_mean(shifted, sample.link)) ** 2
    # Estimate the noise by the residuals of the study's best model.
    every = np.column_stack([*losses.values(), _ridge_loo_losses(sample, gradients.shared)])
    noise = every[:, np.argmin(row_weights @ every)]
    variance = max(row_weights @ noise, 1e-300)

    def one(name: str) -> Measurement:
        by_head = [gradients.squares(head, arm_weights) for head in heads[name]]
        shared, head, norms = map(np.array, zip(*by_head, strict=True))
        observed = np.ones(shared.shape[-1], dtype=bool)
        observed[: len(sample.observed) * SHARED_WIDTH] = np.repeat(sample.observed, SHARED_WIDTH)
        terms, arms = [], np.arange(len(arm_weights))
        on_source = np.append(own[name].shared.sum(axis=0) * observed, own[name].head) / len(arms)
        excess = row_weights[:, None] * (losses[name] - noise[:, None]) / variance
        for order, rows in zip(orders[name], excess.T, strict=True):
            on_target = np.append(shared[order, arms].sum(axis=0), head[arms, np.argsort(order)]) / len(arms)
            gap = float(np.sum((np.sqrt(on_source) - np.sqrt(on_target)) ** 2))
            size = float(on_source.sum() + on_target.sum())
            terms.append((gap, size, rows * norms[order[sample.arm], everyone]))
        values = [_distance(gap, size, misfits.sum()) for gap, size, misfits in terms]
        best = int(np.argmin(values))
        used = best if _clearly_better(excess[:, best], excess[:, 0], sample.cluster) else 0
        gap, size, misfits = terms[used]
        distance = Distance(
            value=values[best],
            as_used=values[used],
            order=tuple(orders[name][used].tolist()),
            errors=tuple(np.sqrt(arm_weights @ losses[name][:, used]).tolist()),
            noises=tuple(np.sqrt(arm_weights @ noise).tolist()),
        )
        return Measurement(distance, gap, size, misfits)

    return {name: one(name) for name in own}


def _distance(gap: float, size: float, misfit: float) -> float:
    misfit = max(misfit, 0.0)
    return float(np.sqrt((gap + misfit) / (size + misfit)))


def _permutations(sample: CitaSample, heads: list[int]) -> np.ndarray:
    """(permutations, arms), starting with the identity."""
    arms = range(len(heads))
    if len(heads) <= MOST_ARMS_TO_PERMUTE:
        return np.array(list(permutations(arms)))
    arm_weights, scores = sample.arm_means, sample.scores[:, heads]
    row_weights = arm_weights.mean(axis=0)
    shift = fit_intercepts(scores.mean(axis=1, keepdims=True), sample.y, sample.link, row_weights)
    costs = arm_weights @ (sample.y[:, None] - to_mean(scores + shift, sample.link)) ** 2
    return np.array([arms, linear_sum_assignment(costs)[1]])


def _clearly_better(exchanged: np.ndarray, labelled: np.ndarray, cluster: np.ndarray | None) -> bool:
    """Whether to permute arms. A source with merely opposite effects also gains, but still fits badly."""
    if exchanged.sum() >= SWAP_MISFIT * labelled.sum():
        return False
    gain = Scores.of(labelled - exchanged, cluster).mean()
    return gain.estimate > SWAP_Z * gain.se


def _ridge_loo_losses(sample: CitaSample, shared: np.ndarray) -> np.ndarray:
    """Leave-one-out squared errors of a ridge regression for each arm, on the study's own outcomes."""
    blocks = [block / np.sqrt(block.var(axis=0).sum() + 1e-12) for block in (shared, sample.inputs)]
    features, losses = np.hstack([blocks[0], blocks[1] / 2], dtype=float), np.empty(len(sample.y))
    for arm in range(sample.arm.max() + 1):
        rows = sample.arm == arm
        x, y = features[rows] - features[rows].mean(axis=0), sample.y[rows] - sample.y[rows].mean()
        if len(x) < x.shape[1]:
            values, vectors = np.linalg.eigh(x @ x.T)
            directions = vectors * np.sqrt(np.maximum(values, 0))
        else:
            values, vectors = np.linalg.eigh(x.T @ x)
            directions = x @ vectors
        gains = 1 / (np.maximum(values, 0)[:, None] + RIDGES)
        fitted = directions @ (gains * (y @ directions)[:, None])
        errors = ((y[:, None] - fitted) / np.maximum(1 - 1 / len(y) - directions**2 @ gains, 1e-9)) ** 2
        losses[rows] = errors[:, np.argmin(errors.sum(axis=0))]
    return losses

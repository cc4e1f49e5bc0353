"""Three ways to adapt a source to the target: a new intercept, a Bayesian linear correction, fine-tuning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from liftscope.nuisance.outcomes import factual
from liftscope.regressors.links import slope, to_mean
from liftscope.regressors.models import predict_fold
from liftscope.regressors.network_training import Schedule, TrainingSet, train
from liftscope.regressors.task import Task
from liftscope.transfer.cita import fit_intercepts
from liftscope.transfer.harmonize import sample_rows
from liftscope.transfer.models import FIRST_BUMP, Basis, Readout

MOST_ROWS = 20_000  # for each fold; a target with more has little need of its sources
STEPS = 200
ANCHORS = (0.02, 2.0)  # L2-SP penalties at 100 rows; they fall as 1 / rows
ROUNDS = 15
HYPERPRIOR = 0.3  # a hyperprior that shrinks each group; 0 is plain evidence maximisation
LEAST_NOISE = 1e-4  # a floor on the noise variance, relative to the start's squared error
LARGEST_VARIANCE = 0.3  # a cap on each group's prior variance, in the same units


@dataclass(frozen=True, eq=False)
class FoldSample:
    """One fold's training rows."""

    rows: np.ndarray
    arm: np.ndarray
    y: np.ndarray
    values: np.ndarray  # of the basis
    first_head: int
    sources: int

    @property
    def scores(self) -> np.ndarray:
        """(rows, sources, arms)"""
        return self.values[:, self.first_head :].reshape(len(self.y), self.sources, -1)


def make_pools(task: Task, arm: np.ndarray, basis: Basis, sources: int) -> list[FoldSample]:
    pools = []
    for fold in range(task.folds.count):
        rows = task.folds.training(fold)
        rows = rows[sample_rows(arm[rows], MOST_ROWS, task.seed)]
        values = predict_fold(basis, task.x[rows], fold).astype(float)
        pools.append(FoldSample(rows, arm[rows], task.y[rows], values, basis.first_head, sources))
    return pools


def shifted(task: Task, basis: Basis, pools: Sequence[FoldSample], mixes: np.ndarray) -> Readout:
    """A (folds, sources) mix of the sources, with only its intercept refitted."""
    arms = pools[0].scores.shape[2]
    weights = np.zeros((len(pools), pools[0].values.shape[1], arms))
    for line, pool, mix in zip(weights, pools, mixes, strict=True):
        by_source = factual(pool.scores.swapaxes(1, 2), pool.arm)
        line[0] = fit_intercepts(by_source @ mix[:, None], pool.y, task.link)
        line[pool.first_head :] = np.kron(mix[:, None], np.eye(arms))
    return Readout(basis, weights, task.link)


def corrected(task: Task, start: Readout, pools: Sequence[FoldSample]) -> Readout:
    """`start`, plus the posterior mean of a linear correction with empirical-Bayes shrinkage."""
    weights = [line + _correction(task, pool, line) for pool, line in zip(pools, start.weights, strict=True)]
    return Readout(start.basis, np.array(weights), task.link)


def _directions(pool: FoldSample, start: np.ndarray) -> list[np.ndarray]:
    """Groups of correction directions, each (basis columns, arms, directions) with its own prior variance.

    For the marginal outcome and for each effect: an intercept, a rescaling, a move toward each source, and
    linear terms in the representation and in its bumps.
    """
    width, arms = start.shape
    shares, identity = np.bincount(pool.arm) / len(pool.arm), np.eye(width)
    means = pool.values.mean(axis=0)
    heads = identity[:, pool.first_head :].reshape(width, pool.sources, arms)

    def directions(combination: np.ndarray) -> list[np.ndarray]:
        own = (start @ combination)[:, None]
        blocks = [own, heads @ combination - own, *np.hsplit(identity, [1, FIRST_BUMP, pool.first_head])[1:3]]
        return [identity[:, :1], *(block - identity[:, :1] * (means @ block) for block in blocks)]

    def spread(block: np.ndarray, over_arms: np.ndarray) -> np.ndarray:
        return block[:, None, :] * over_arms[:, None]

    marginal = [spread(block, np.ones(arms)) for block in directions(shares)]
    marks = np.eye(arms)
    effects = [
        [spread(block, marks[arm] - shares[arm]) for block in directions(marks[arm] - marks[0])]
        for arm in range(1, arms)
    ]
    return [*marginal, *(np.concatenate(blocks, axis=2) for blocks in zip(*effects, strict=True))]


def _correction(task: Task, pool: FoldSample, start: np.ndarray) -> np.ndarray:
    groups = _directions(pool, start)
    directions = np.concatenate(groups, axis=2)
    means = to_mean(factual(pool.values @ start, pool.arm), task.link)
    curvature, residual = np.maximum(slope(means, task.link), 1 / len(means)), pool.y - means
    gram, moments = np.zeros((directions.shape[2],) * 2), np.zeros(directions.shape[2])
    for arm in range(start.shape[1]):
        rows = pool.arm == arm
        design = pool.values[rows] @ directions[:, arm]
        gram += design.T @ (design * curvature[rows, None])
        moments += residual[rows] @ design
    group = np.repeat(np.arange(len(groups)), [one.shape[2] for one in groups])
    total = float(residual @ (residual / curvature))
    return directions @ _posterior_mean(gram, moments, total, group, len(means), task.binary)


def _posterior_mean(
    gram: np.ndarray, moments: np.ndarray, total: float, group: np.ndarray, rows: int, binary: bool
) -> np.ndarray:
    """Ridge regression with a penalty for each group, set by the marginal likelihood (MacKay 1992)."""
    sizes = np.bincount(group, np.diag(gram))
    scales = np.divide(1, np.sqrt(sizes), out=np.zeros(len(sizes)), where=sizes > 1e-18 * sizes.max())[group]
    gram, moments = gram * scales * scales[:, None], moments * scales
    penalties = np.full(len(sizes), 0.2)
    for _ in range(ROUNDS):
        inverse = np.linalg.inv(gram + np.diag(penalties[group]))
        weights = inverse @ moments
        effective_df = np.bincount(group, 1 - penalties[group] * np.diag(inverse))
        rss = total - 2 * weights @ moments + weights @ gram @ weights
        noise = 1.0 if binary else max(rss, LEAST_NOISE * total) / max(rows - effective_df.sum(), 1)
        penalties = noise * (effective_df + HYPERPRIOR) / (np.bincount(group, weights**2) + 1e-300)
        penalties = np.clip(penalties, noise / total / LARGEST_VARIANCE, 1e4)
    return weights * scales


def fine_tune(
    task: Task, arm: np.ndarray, start: Readout, source: np.ndarray, pools: Sequence[FoldSample]
) -> list[Readout]:
    """Train each fold's `source` under the L2-SP penalty |w - w_0|^2 (Li, Grandvalet and Davoine 2018)."""
    basis, folds, arms = start.basis, len(pools), start.weights.shape[2]
    copies, heads = np.tile(np.arange(folds), len(ANCHORS)), source[:, None] * arms + np.arange(arms)
    first = (
        *(weight[copies] for weight in basis.weights[:4]),
        *(weight[copies[:, None], heads[copies]] for weight in basis.weights[4:]),
    )
    used = np.unique(np.concatenate([pool.rows for pool in pools]))
    data = TrainingSet(
        inputs=basis.input_map(task.x[used]),
        columns=basis.input_map.inputs.columns,
        arm=arm[used],
        y=task.y[used],
        binary=task.binary,
        pools=[np.searchsorted(used, pools[fold].rows) for fold in copies],
        centres=start.weights[copies, 0, 0],
        scales=np.full(len(copies), basis.scale),
    )
    size = len(pools[0].y)
    schedule = Schedule(
        penalties=np.zeros(len(copies)),
        anchors=np.repeat(ANCHORS, folds) * 100 / size,
        steps=STEPS,
        batch=64 if size < 1_000 else 128,
        rate=0.003,
    )
    weights = train(first, data, schedule, task.seed, task.track)
    readout = np.zeros((folds, FIRST_BUMP + arms, arms))
    readout[:, 0], readout[:, FIRST_BUMP:] = start.weights[:, 0], np.eye(arms)
    parts = (tuple(weight[at : at + folds] for weight in weights) for at in range(0, len(copies), folds))
    plain = replace(basis, slopes=basis.slopes[..., :0], knots=basis.knots[:, :0])
    return [Readout(replace(plain, weights=part), readout, task.link) for part in parts]

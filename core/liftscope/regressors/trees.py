"""Boosted trees and random forests, both grown by XGBoost."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import xgboost as xgb

from liftscope.regressors.blend import blend
from liftscope.regressors.folds import best_by_other_folds
from liftscope.regressors.links import Link, slope, to_mean, to_score
from liftscope.regressors.models import Batch, Model
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.task import Task, fit_constant

BINS = 64
SKETCH_ROWS = 5_000  # enough to place the bins' edges
MOST_ROUNDS = 600
EVALUATE_EVERY = 5
LEAST_GAIN = 1e-4  # of the held-out loss; slower progress is not worth the wait
# Each booster's depth, its relative leaf size, and the study size from which it is skipped.
BOOSTERS = ((1, 0.2, 5_000), (2, 1.0, 100_000), (4, 0.2, np.inf))
FOREST_TREES = 50


@dataclass(frozen=True, eq=False)
class Trees:
    boosters: tuple[xgb.Booster | None, ...]  # None where no tree helped
    starts: np.ndarray
    scales: np.ndarray
    link: Link

    def predict(self, batch: Batch) -> np.ndarray:
        booster, score = self.boosters[batch.fold], np.full(len(batch.x), self.starts[batch.fold])
        if booster is not None and len(score):
            trees = booster.inplace_predict(batch.x, predict_type="margin", validate_features=False)
            score += self.scales[batch.fold] * trees
        return to_mean(score, self.link)[:, None]


def _binned(x: np.ndarray) -> xgb.DMatrix:
    sketched = np.random.default_rng(0).permutation(len(x))[:SKETCH_ROWS]
    # The extremes keep a rare category's column splittable.
    sketch = np.vstack([x[sketched], x.min(axis=0), x.max(axis=0)])
    edges = xgb.QuantileDMatrix(sketch, max_bin=BINS, nthread=1)
    return xgb.QuantileDMatrix(x, ref=edges, max_bin=BINS, nthread=1)


class _Grower:
    """One fold's booster, started from its training mean.

    Binning costs as much as twenty trees, so all folds share one matrix, with zero weight on held-out rows.
    """

    def __init__(
        self, task: Task, fold: int, link: Link, binned: xgb.DMatrix, settings: dict[str, Any]
    ) -> None:
        self.binned, self.link, self.rounds = binned, link, 0
        self.held, target, weights = task.folds.held(fold), task.targets[:, fold], task.weights
        self.held_weights = weights[self.held]
        self.weights = (weights * (task.folds.of_row != fold)).astype(np.float32)
        mean = np.average(target, weights=self.weights.astype(float))
        self.start, self.scale = float(to_score(mean, link)), 1.0
        # Uneven weights leave fewer effective rows in a leaf of the same weight.
        row_weight = float(np.mean(weights**2) * slope(np.asarray(mean), link))
        if link == "identity":
            self.scale = float(np.sqrt(np.average((target - mean) ** 2, weights=self.weights))) or 1.0
            target = (target - mean) / self.scale
        self.target, self.margin = target.astype(np.float32), np.zeros(len(target), dtype=np.float32)
        in_rows = {name: settings[name] * row_weight for name in ("min_child_weight", "reg_lambda")}
        common = {"base_score": 0, "max_bin": BINS, "nthread": 1, "seed_per_iteration": True}
        own = {"seed": task.seed + fold, "max_delta_step": 2 if link == "logit" else 0}
        sampling = {"colsample_bynode": 0.6 if task.x.shape[1] > 4 else 1.0}
        self.booster = xgb.Booster(settings | in_rows | common | own | sampling, [binned])
        # XGBoost caches predictions by thread; a booster that changes threads trains on stale ones.
        self.thread = ThreadPoolExecutor(1)

    def add_round(self) -> None:
        mean, curvature = self.margin, self.weights
        if self.link == "logit":
            mean = (1 + np.tanh((self.margin + self.start) / 2)) / 2  # the logistic function, but vectorised
            curvature = self.weights * mean * (1 - mean)
        self.booster.boost(self.binned, self.rounds, grad=self.weights * (mean - self.target), hess=curvature)
        self.rounds += 1

    def grow(self, rounds: int) -> float:
        """Add trees and return the held-out loss."""
        for _ in range(rounds):
            self.add_round()
            self.margin = self.booster.predict(self.binned, output_margin=True, validate_features=False)
        margin, target = self.margin[self.held].astype(float), self.target[self.held]
        if self.link == "logit":
            logit = margin + self.start
            return float(self.held_weights @ (np.logaddexp(0, logit) - target * logit))
        return float(self.held_weights @ (margin - target) ** 2) * self.scale**2


def _trees(growers: list[_Grower], rounds: np.ndarray) -> Trees:
    return Trees(
        tuple(one.booster[: int(kept)] if kept else None for one, kept in zip(growers, rounds, strict=True)),
        np.array([one.start for one in growers]),
        np.array([one.scale for one in growers]),
        growers[0].link,
    )


def boost(task: Task, depth: int, binned: xgb.DMatrix | None = None, *, leaf_scale: float = 1) -> Trees:
    """Gradient boosting (Friedman 2001) of all folds in step, stopped early on their joint held-out loss."""
    rows = len(task.y)
    leaf_rows = float(np.clip(rows / 150, 2, 40)) * leaf_scale
    settings = {
        "max_depth": depth,
        "eta": float(np.clip(0.12 * (rows / 5_000) ** 0.25, 0.12, 0.4)),
        "min_child_weight": leaf_rows,
        "reg_lambda": leaf_rows,
        "subsample": 0.7 if rows < 10_000 else 1.0,
    }
    binned = binned or _binned(task.x)
    growers = [_Grower(task, fold, task.link, binned, settings) for fold in range(task.folds.count)]
    patience = 3 if rows < 10_000 else 2  # evaluations
    losses = [[grower.grow(0) for grower in growers]]
    totals = [sum(losses[0])]
    while growers[0].rounds < MOST_ROUNDS:
        losses.append(parallel_map(lambda one: one.thread.submit(one.grow, EVALUATE_EVERY).result(), growers))
        totals.append(sum(losses[-1]))
        task.track(1 - 0.99 ** growers[0].rounds)
        if len(totals) > patience and min(totals[-patience:]) >= min(totals[:-patience]) * (1 - LEAST_GAIN):
            break
    task.track(1)
    return _trees(growers, best_by_other_folds(np.transpose(losses)) * EVALUATE_EVERY)


def fit_boosting(task: Task) -> Model:
    """A stack of shallow boosters for weak signals and deeper ones for strong signals."""
    rows, binned = len(task.y), _binned(task.x)
    kinds = [(depth, scale) for depth, scale, most_rows in BOOSTERS if rows < most_rows]
    part = 1 / len(kinds)
    return blend(task, [boost(task.part(part), depth, binned, leaf_scale=scale) for depth, scale in kinds])


def _forest(task: Task, leaf_rows: float, binned: xgb.DMatrix) -> Trees:
    settings = {
        "num_parallel_tree": FOREST_TREES,
        "eta": 1,
        "max_depth": 10,
        "min_child_weight": leaf_rows,
        "reg_lambda": 0,
        "subsample": min(0.6, 20_000 / len(task.y)),
    }
    growers = [_Grower(task, fold, "identity", binned, settings) for fold in range(task.folds.count)]

    def grow(grower: _Grower) -> None:
        grower.add_round()
        task.track.part(1 / len(growers))(1)

    parallel_map(grow, growers)
    return _trees(growers, np.ones(len(growers)))


def fit_forest(task: Task) -> Model:
    """A stack of a constant and two random forests (Breiman 2001), with small and large leaves."""
    coarse, binned = min(len(task.y), 30_000) / 60, _binned(task.x)
    forests = [_forest(task.part(0.5), max(leaf_rows, 2), binned) for leaf_rows in (coarse / 8, coarse)]
    return blend(task, [fit_constant(task), *forests])

"""Boosted trees and random forests, both grown by XGBoost."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xgboost as xgb

from liftscope.learners.blend import blend
from liftscope.learners.folds import best_by_other_folds
from liftscope.learners.links import Link, to_mean, to_score
from liftscope.learners.models import Batch, Model
from liftscope.learners.parallel import each
from liftscope.learners.task import Task, fit_constant

BINS = 64
SKETCH_ROWS = 20_000  # enough to place the bins' edges
MOST_ROUNDS = 600
ROUNDS_A_LOOK = 5
PATIENCE = 3  # looks
LEAST_GAIN = 1e-4  # of the held-out loss; slower progress is not worth the wait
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


class _Grower:
    """One fold's booster, fitted to what its training mean leaves."""

    def __init__(
        self, task: Task, fold: int, link: Link, bins: xgb.DMatrix, settings: dict[str, Any]
    ) -> None:
        rows, held = task.folds.training(fold), task.folds.held(fold)
        target, weights = task.targets[:, fold], task.weights
        mean = np.average(target[rows], weights=weights[rows])
        self.link, self.start, self.scale = link, float(to_score(mean, link)), 1.0
        # Uneven weights leave fewer effective rows in a leaf of the same weight.
        row_weight = float(np.mean(weights**2))
        if link == "logit":
            label, margin = target[rows], np.full(len(rows), self.start)
            row_weight *= mean * (1 - mean)
            objective = {"objective": "binary:logistic", "base_score": 0.5, "max_delta_step": 2}
        else:
            self.scale = float(np.sqrt(np.average((target[rows] - mean) ** 2, weights=weights[rows]))) or 1.0
            label, margin = (target[rows] - mean) / self.scale, None
            objective = {"objective": "reg:squarederror", "base_score": 0}
        self.training = xgb.QuantileDMatrix(
            task.x[rows],
            label,
            weight=None if task.weight is None else weights[rows],
            base_margin=margin,
            ref=bins,
            max_bin=BINS,
            nthread=1,
        )
        self.held = xgb.DMatrix(task.x[held], nthread=1)
        self.held_target, self.held_weight = target[held], weights[held]
        in_rows = {name: settings[name] * row_weight for name in ("min_child_weight", "reg_lambda")}
        common = {"max_bin": BINS, "nthread": 1, "seed": task.seed + fold, "seed_per_iteration": True}
        self.booster = xgb.Booster(settings | in_rows | objective | common, [self.training, self.held])
        self.rounds = 0

    def grow(self, rounds: int) -> float:
        """Add trees; the held-out loss."""
        for _ in range(rounds):
            self.booster.update(self.training, self.rounds)
            self.rounds += 1
        score = np.full(len(self.held_target), self.start)
        if self.rounds and len(score):
            score += self.scale * self.booster.predict(self.held, output_margin=True, validate_features=False)
        if self.link == "logit":
            return float(self.held_weight @ (np.logaddexp(0, score) - self.held_target * score))
        return float(self.held_weight @ (score - self.held_target) ** 2)


def _growers(task: Task, link: Link, settings: dict[str, Any]) -> list[_Grower]:
    sketched = np.random.default_rng(0).permutation(len(task.x))[:SKETCH_ROWS]
    # The extremes keep a rare category's column splittable.
    sketch = np.vstack([task.x[sketched], task.x.min(axis=0), task.x.max(axis=0)])
    bins = xgb.QuantileDMatrix(sketch, max_bin=BINS, nthread=1)
    return each(lambda fold: _Grower(task, fold, link, bins, settings), range(task.folds.count))


def _trees(growers: list[_Grower], rounds: np.ndarray) -> Trees:
    return Trees(
        tuple(one.booster[: int(kept)] if kept else None for one, kept in zip(growers, rounds, strict=True)),
        np.array([one.start for one in growers]),
        np.array([one.scale for one in growers]),
        growers[0].link,
    )


def boost(task: Task, depth: int, rate: float | None = None) -> Trees:
    """Boost all folds in step, until their joint held-out loss stops falling."""
    rows = len(task.y)
    settings = {
        "max_depth": depth,
        "eta": rate or float(np.clip(0.12 * (rows / 5_000) ** 0.25, 0.12, 0.4)),
        "min_child_weight": float(np.clip(rows / 150, 2, 40)),
        "reg_lambda": float(np.clip(rows / 150, 2, 40)),
        "subsample": 0.7 if rows < 10_000 else 1.0,
        "colsample_bynode": 0.6 if task.x.shape[1] > 4 else 1.0,
    }
    growers = _growers(task, task.link, settings)
    losses = [[grower.grow(0) for grower in growers]]
    totals = [sum(losses[0])]
    while growers[0].rounds < MOST_ROUNDS:
        losses.append(each(lambda grower: grower.grow(ROUNDS_A_LOOK), growers))
        totals.append(sum(losses[-1]))
        task.track(1 - 0.99 ** growers[0].rounds)
        if len(totals) > PATIENCE and min(totals[-PATIENCE:]) >= min(totals[:-PATIENCE]) * (1 - LEAST_GAIN):
            break
    task.track(1)
    return _trees(growers, best_by_other_folds(np.transpose(losses)) * ROUNDS_A_LOOK)


def fit_boosting(task: Task) -> Model:
    """Shallow and deeper trees, blended."""
    depths = (2, 4) if len(task.y) < 100_000 else (4,)
    return blend(task, [boost(task.part(1 / len(depths)), depth) for depth in depths])


def _forest(task: Task, leaf_rows: float) -> Trees:
    settings = {
        "num_parallel_tree": FOREST_TREES,
        "eta": 1,
        "max_depth": 10,
        "min_child_weight": leaf_rows,
        "reg_lambda": 0,
        "subsample": min(0.6, 20_000 / len(task.y)),
        "colsample_bynode": 0.6 if task.x.shape[1] > 4 else 1.0,
    }
    growers = _growers(task, "identity", settings)

    def grow(grower: _Grower) -> None:
        grower.grow(1)
        task.track.part(1 / len(growers))(1)

    each(grow, growers)
    return _trees(growers, np.ones(len(growers)))


def fit_forest(task: Task) -> Model:
    """Forests of fine and of coarse leaves, blended with a constant."""
    coarse = min(len(task.y), 30_000) / 60
    forests = [_forest(task.part(0.5), max(leaf_rows, 2)) for leaf_rows in (coarse / 8, coarse)]
    return blend(task, [fit_constant(task), *forests])

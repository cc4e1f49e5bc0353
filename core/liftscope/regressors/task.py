"""One regression to be cross-fitted: what every base learner takes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from liftscope.progress import Tracker
from liftscope.regressors.folds import Folds, take_rows
from liftscope.regressors.links import Link
from liftscope.regressors.models import Constant, Model


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    x: np.ndarray
    y: np.ndarray  # (rows,), or (rows, folds) where each fold's fit has targets of its own
    folds: Folds
    weight: np.ndarray | None = None
    cluster: np.ndarray | None = None
    binary: bool = False
    counts: bool = False  # for the linear models: a log link, and a variance in proportion to the mean
    seed: int = 0
    track: Tracker = field(default_factory=Tracker)

    def __getitem__(self, rows: np.ndarray) -> "Task":
        return take_rows(self, rows, "x", "y", "folds", "weight", "cluster")

    def part(self, share: float, stage: str = "") -> "Task":
        """The same task, reporting as a share of this one's progress."""
        return replace(self, track=self.track.part(share, stage))

    @property
    def link(self) -> Link:
        return "logit" if self.binary else "identity"

    @property
    def weights(self) -> np.ndarray:
        """With a mean of one."""
        return np.ones(len(self.y)) if self.weight is None else self.weight / self.weight.mean()

    @property
    def targets(self) -> np.ndarray:
        """(rows, folds)"""
        return np.broadcast_to(self.y.reshape(len(self.y), -1), (len(self.y), self.folds.count))

    @property
    def held_target(self) -> np.ndarray:
        return self.targets[np.arange(len(self.y)), self.folds.of_row]

    def means(self) -> np.ndarray:
        """Each fold's mean target over its training rows."""
        weights, targets = self.weights, self.targets
        rows = map(self.folds.training, range(self.folds.count))
        return np.array([np.average(targets[at, k], weights=weights[at]) for k, at in enumerate(rows)])


Learner = Callable[[Task], Model]


def fit_constant(task: Task) -> Model:
    return Constant(task.means()[:, None])


def overall_mean(task: Task) -> Model:
    """One mean of all the rows, for every fold. A single number needs no cross-fitting."""
    return Constant(np.full((task.folds.count, 1), np.average(task.y, weights=task.weight)))

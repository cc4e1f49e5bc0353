"""The R-learner, and the R-loss by which Auto and transfer compare candidates."""

from dataclasses import replace

import numpy as np

from liftscope.nuisance.fit import Nuisances
from liftscope.nuisance.propensity import pair_propensity
from liftscope.regressors.bases import Base
from liftscope.regressors.models import Model, PerArm
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.task import Task


def residual_task(
    task: Task, arm: np.ndarray, outcomes: np.ndarray, propensities: np.ndarray, index: int
) -> Task:
    """The weighted regression whose squared error is the R-loss of one arm against control."""
    rows = np.flatnonzero((arm == 0) | (arm == index))
    propensity = pair_propensity(propensities, index)[rows]
    marginal = propensity * outcomes[rows, index] + (1 - propensity) * outcomes[rows, 0]
    residual = (arm[rows] == index) - propensity
    residual = np.copysign(np.maximum(np.abs(residual), 1e-6), residual)
    pair = task[rows]
    return replace(pair, y=(pair.y - marginal) / residual, weight=pair.weights * residual**2, binary=False)


def fit_r_learner(task: Task, nuisances: Nuisances, base: Base) -> Model:
    """The CATE as the tau that minimises sum ((y - m(x)) - (A - e(x)) tau(x))^2 (Nie and Wager 2021)."""
    arm, outcomes, propensities = nuisances.study.arm, nuisances.outcomes, nuisances.propensities

    def fit(index: int) -> Model:
        return base.fit(residual_task(task.part(1 / arm.max()), arm, outcomes, propensities, index))

    return PerArm(tuple(parallel_map(fit, range(1, arm.max() + 1))))

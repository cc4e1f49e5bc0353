"""The DR-learner."""

from dataclasses import replace

import numpy as np

from liftscope.nuisance.fit import Nuisances
from liftscope.nuisance.outcomes import factual
from liftscope.nuisance.propensity import pair_propensity
from liftscope.regressors.bases import Base
from liftscope.regressors.models import Model, PerArm
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.task import Task


def fit_dr_learner(task: Task, nuisances: Nuisances, base: Base) -> Model:
    """The CATE as the regression on x of the AIPW pseudo-outcome (Kennedy 2023),
    mu_a - mu_0 + 1[A = a] (y - mu_a) / e_a - 1[A = 0] (y - mu_0) / e_0, with weights 1 / (1 / e_a + 1 / e_0).
    """
    arm, outcomes, propensities = nuisances.study.arm, nuisances.outcomes, nuisances.propensities
    # The floor bounds the influence of one row with a tiny propensity.
    floor = np.bincount(arm)[arm] / len(arm) / 20
    correction = (task.y - factual(outcomes, arm)) / np.maximum(factual(propensities, arm), floor)

    def fit(index: int) -> Model:
        score = outcomes[:, index] - outcomes[:, 0] + correction * ((arm == index) * 1.0 - (arm == 0))
        overlap = task.weights * propensities[:, 0] * pair_propensity(propensities, index)
        return base.fit(replace(task.part(1 / arm.max()), y=score, weight=overlap, binary=False))

    return PerArm(tuple(parallel_map(fit, range(1, arm.max() + 1))))

"""The X-learner."""

from dataclasses import dataclass, replace

import numpy as np

from liftscope.nuisance.fit import Nuisances
from liftscope.nuisance.outcomes import fit_each_arm
from liftscope.regressors.bases import Base
from liftscope.regressors.models import Batch, Model, PerArm, predict_fold
from liftscope.regressors.parallel import run_parallel
from liftscope.regressors.task import Task


@dataclass(frozen=True, eq=False)
class PropensityWeighted:
    """e(x) tau_0(x) + (1 - e(x)) tau_1(x)"""

    on_controls: Model
    on_treated: Model
    propensity: Model

    def predict(self, batch: Batch) -> np.ndarray:
        propensity = batch.of(self.propensity)
        return propensity * batch.of(self.on_controls) + (1 - propensity) * batch.of(self.on_treated)


def fit_x_learner(task: Task, nuisances: Nuisances, base: Base) -> Model:
    """The CATE as e tau_0 + (1 - e) tau_1, where tau_1 regresses y - mu_0(x) on the treated rows and tau_0
    regresses mu_a(x) - y on the controls (Künzel and others 2019).
    """
    arm = nuisances.study.arm
    outcomes = fit_each_arm(task.part(0.5), arm, base.fit).models

    def side(own: int, other: int, sign: int) -> Model:
        rows = task[arm == own].part(0.25 / (len(outcomes) - 1))
        # Each fold imputes with its own first stage, which has not seen the held-out outcomes.
        imputed = np.hstack([predict_fold(outcomes[other], rows.x, k) for k in range(task.folds.count)])
        return base.fit(replace(rows, y=sign * (rows.y[:, None] - imputed), binary=False))

    def effect(index: int) -> Model:
        sides = run_parallel(lambda: side(0, index, -1), lambda: side(index, 0, 1))
        return PropensityWeighted(sides[0], sides[1], nuisances.propensity_models[index - 1])

    return PerArm(tuple(map(effect, range(1, len(outcomes)))))

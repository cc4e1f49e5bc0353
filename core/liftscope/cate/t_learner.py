"""The T-learner."""

from liftscope.nuisance.fit import Nuisances
from liftscope.nuisance.outcomes import fit_each_arm
from liftscope.regressors.bases import Base
from liftscope.regressors.models import Contrast, Model
from liftscope.regressors.task import Task


def fit_t_learner(task: Task, nuisances: Nuisances, base: Base) -> Model:
    """The CATE as tau_a(x) = mu_a(x) - mu_0(x), from a model of each arm (Künzel and others 2019)."""
    return Contrast(fit_each_arm(task, nuisances.study.arm, base.fit))

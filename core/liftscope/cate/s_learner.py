"""The S-learner."""

from liftscope.nuisance.fit import Nuisances
from liftscope.nuisance.outcomes import fit_all_arms
from liftscope.regressors.bases import Base
from liftscope.regressors.models import Contrast, Model
from liftscope.regressors.task import Task


def fit_s_learner(task: Task, nuisances: Nuisances, base: Base) -> Model:
    """The CATE as tau_a(x) = mu(x, a) - mu(x, 0), from one model of all arms (Künzel and others 2019)."""
    return Contrast(fit_all_arms(task, nuisances.study.arm, base.fit, interactions=base.linear))

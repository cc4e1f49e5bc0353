"""The chosen learner's fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from liftscope.cate.auto import CandidateLosses, fit_auto
from liftscope.cate.dr_learner import fit_dr_learner
from liftscope.cate.r_learner import fit_r_learner
from liftscope.cate.s_learner import fit_s_learner
from liftscope.cate.t_learner import fit_t_learner
from liftscope.cate.x_learner import fit_x_learner
from liftscope.nuisance.fit import Nuisances
from liftscope.progress import Tracker
from liftscope.regressors.bases import Base
from liftscope.regressors.models import Contrast, Model
from liftscope.spec import Settings
from liftscope.study.encoding import Encoding

LEARNERS = {
    "s": fit_s_learner,
    "t": fit_t_learner,
    "x": fit_x_learner,
    "r": fit_r_learner,
    "dr": fit_dr_learner,
}


@dataclass(frozen=True, eq=False)
class CateFit:
    encoding: Encoding
    model: Model  # an output for each treated arm
    effects: np.ndarray  # (rows, treated arms), held out
    losses: Sequence[CandidateLosses] = ()  # of Auto's candidates, for each treated arm


def fit_cate(nuisances: Nuisances, settings: Settings, base: Base, track: Tracker) -> CateFit:
    """Any method but transfer."""
    task = replace(nuisances.task, track=track.part(1, "Modelling the effect"))
    losses: list[CandidateLosses] = []
    if settings.method == "auto":
        model, losses = fit_auto(task, nuisances)
    elif settings.method == "tarnet":
        from liftscope.cate.tarnet import fit_tarnet  # PyTorch is slow to import

        model = Contrast(fit_tarnet(task.part(1, "Training networks"), nuisances, settings.alpha))
    else:
        model = LEARNERS[settings.method](task, nuisances, base)
    return CateFit(nuisances.study.design.encoding, model, nuisances.held_out(model), losses)

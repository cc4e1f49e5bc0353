"""The chosen learner's fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from liftscope.cate.auto import fit_auto
from liftscope.cate.dr_learner import fit_dr_learner
from liftscope.cate.label_effects import varying_strata, with_label_effects, without_strata
from liftscope.cate.r_learner import fit_r_learner
from liftscope.cate.s_learner import fit_s_learner
from liftscope.cate.stacking import CandidateLosses
from liftscope.cate.t_learner import fit_t_learner
from liftscope.cate.x_learner import fit_x_learner
from liftscope.nuisance.aipw import Comparison
from liftscope.nuisance.fit import Nuisances
from liftscope.nuisance.random_intercepts import confounding_strata
from liftscope.progress import Tracker
from liftscope.regressors.bases import Base
from liftscope.regressors.blend import Blend
from liftscope.regressors.models import Constant, Contrast, Model
from liftscope.spec import Settings
from liftscope.study.encoding import Encoding
from liftscope.study.study import Study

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


def fit_cate(
    nuisances: Nuisances, comparisons: Sequence[Comparison], settings: Settings, base: Base, track: Tracker
) -> CateFit:
    """Any method but transfer."""
    task = replace(nuisances.task, track=track.part(1, "Modelling the effect"))
    losses: list[CandidateLosses] = []
    model: Model
    if not task.x.shape[1]:
        model = _centred(Constant(np.zeros((task.folds.count, len(comparisons)))), nuisances, comparisons)
    elif settings.method == "auto":
        strata = varying_strata(nuisances)
        model, losses = fit_auto(without_strata(task, nuisances.study, strata), nuisances)
        if strata:
            return CateFit(*with_label_effects(model, nuisances, strata), losses)
    elif settings.method == "tarnet":
        from liftscope.cate.tarnet import fit_tarnet  # PyTorch is slow to import

        model = Contrast(fit_tarnet(task.part(1, "Training networks"), nuisances, settings.alpha))
    else:
        model = LEARNERS[settings.method](task, nuisances, base)
    if (
        not nuisances.use_shares
        and settings.method in ("s", "t", "x", "tarnet")
        and _confounded(nuisances.study)
    ):
        model = _centred(model, nuisances, comparisons)
    return CateFit(nuisances.study.design.encoding, model, nuisances.held_out(model), losses)


def _confounded(study: Study) -> bool:
    """Whether treatment depends on something that only the nuisance models see."""
    return study.design.roles.propensity is not None or bool(confounding_strata(study))


def _centred(model: Model, nuisances: Nuisances, comparisons: Sequence[Comparison]) -> Model:
    """The model, moved so that its mean is each arm's doubly robust average."""
    pairs = zip(comparisons, nuisances.held_out(model).T, strict=True)
    shifts = [one.effect.point - np.average(effects, weights=one.population) for one, effects in pairs]
    folds = nuisances.task.folds.count
    return Blend((model, Constant(np.tile(shifts, (folds, 1)))), np.ones((folds, 2)))

"""The nuisance models: outcome regression and propensity. They do not depend on the CATE learner."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from liftscope.nuisance.outcomes import blend_outcomes, factual, fit_all_arms, fit_each_arm
from liftscope.nuisance.propensity import fit_propensity, propensities_from_pairs
from liftscope.progress import Tracker
from liftscope.regressors.additive import fit_additive
from liftscope.regressors.folds import Folds
from liftscope.regressors.linear import fit_penalised
from liftscope.regressors.links import slope, to_mean, to_score
from liftscope.regressors.models import Constant, HeldOut, Model
from liftscope.regressors.parallel import run_parallel
from liftscope.regressors.task import Task, fit_constant
from liftscope.regressors.trees import boost
from liftscope.study.study import Study

BOOSTED = "Outcomes from boosted trees"
ADDITIVE = "Outcomes from an additive model"


@dataclass(frozen=True, eq=False, kw_only=True)
class Nuisances:
    study: Study
    task: Task  # the regression of the outcome, with the folds
    held_out: HeldOut
    use_shares: bool  # the arms' shares are the propensities
    outcomes: np.ndarray  # (rows, arms), held out
    propensities: np.ndarray  # (rows, arms), held out and unclipped
    explained: float  # held-out R squared of the outcome
    outcome_model: Model
    outcome_members: dict[str, Model]
    propensity_models: tuple[Model, ...]  # for each treated arm a, P(a | x, A in {0, a})


def fit_nuisances(study: Study, folds: Folds, seed: int, track: Tracker, *, use_shares: bool) -> Nuisances:
    """Cross-fitted mu_a(x) = E[y | x, a] and e_a(x) = P(a | x) (Chernozhukov and others 2018)."""
    arm, binary, held_out = study.arm, study.design.binary, HeldOut(study.x, folds)
    task = Task(
        x=study.x, y=study.y, folds=folds, cluster=study.cluster, binary=binary, seed=seed, track=track
    )
    members = _outcome_library(task.part(1 if use_shares else 0.6, "Modelling the outcome"), arm)
    outcome_model = blend_outcomes(task, arm, list(members.values()), held_out)
    outcomes = held_out(outcome_model)
    for levels in study.pooled_levels():
        residual = task.y - factual(outcomes, arm)
        outcomes = outcomes + _random_intercepts(residual, None, levels, folds)[:, None]

    counts = np.bincount(arm)
    if use_shares:
        pairs = counts[1:] / (counts[1:] + counts[0])
        models: list[Model] = [Constant(np.full((task.folds.count, 1), share)) for share in pairs]
        propensities = np.tile(counts / len(arm), (len(arm), 1))
    else:
        share, stage = 0.4 / (len(counts) - 1), "Modelling who was treated"
        models = [fit_propensity(task.part(share, stage), arm, index) for index in range(1, len(counts))]
        pairs = np.hstack([held_out(model) for model in models])
        for levels in study.pooled_levels():
            for index, propensity in enumerate(pairs.T, start=1):
                paired = np.isin(arm, (0, index))
                residual = paired * ((arm == index) - propensity)
                curvature = paired * slope(propensity, "logit")
                shifts = _random_intercepts(residual, curvature, levels, task.folds)
                propensity[:] = to_mean(to_score(propensity, "logit") + shifts, "logit")
        propensities = propensities_from_pairs(pairs)
    return Nuisances(
        study=study,
        task=task,
        held_out=held_out,
        use_shares=use_shares,
        outcomes=outcomes,
        propensities=propensities,
        explained=float(1 - np.var(task.y - factual(outcomes, arm)) / np.var(task.y)),
        outcome_model=outcome_model,
        outcome_members=members,
        propensity_models=tuple(models),
    )


def _outcome_library(task: Task, arm: np.ndarray) -> dict[str, Model]:
    depth = 3 if len(arm) < 3_000 else 4
    library: dict[str, Callable[[], Model]] = {
        BOOSTED: partial(fit_all_arms, task.part(0.6), arm, partial(boost, depth=depth)),
        ADDITIVE: partial(fit_additive, task.part(0.25), output=arm),
        "Linear model": partial(fit_all_arms, task.part(0.15), arm, fit_penalised),
        "Arm means": partial(fit_each_arm, task.part(0), arm, fit_constant),
    }
    return dict(zip(library, run_parallel(*library.values()), strict=True))


def _random_intercepts(
    residual: np.ndarray, curvature: np.ndarray | None, levels: np.ndarray, folds: Folds
) -> np.ndarray:
    """Each row's random intercept for its category, from the other folds: sum r / (sum w + 1 / variance).

    This is the best linear unbiased predictor (Robinson 1991), for categories too many to one-hot encode.
    """
    if curvature is None:
        noise = max(float(residual.var()), 1e-60)
        residual, curvature = residual / noise, np.full(len(residual), 1 / noise)
    cells = levels * folds.count + folds.of_row
    size = (levels.max() + 1) * folds.count
    sums, weights = (np.bincount(cells, one, size).reshape(-1, folds.count) for one in (residual, curvature))
    # A moment estimate from products across folds, so that cluster effects do not inflate it.
    pairs = (weights.sum(axis=1) ** 2).sum() - (weights**2).sum()
    variance = ((sums.sum(axis=1) ** 2).sum() - (sums**2).sum()) / pairs if pairs > 0 else 0.0
    if variance <= 0:
        return np.zeros(len(levels))
    others = [values.sum(axis=1, keepdims=True) - values for values in (sums, weights)]
    return (others[0] / (others[1] + 1 / variance)).ravel()[cells]

"""The nuisance models: outcome regression and propensity. They do not depend on the CATE learner."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from liftscope.nuisance.outcomes import blend_outcomes, factual, fit_all_arms, fit_each_arm
from liftscope.nuisance.propensity import fit_propensity, propensities_from_pairs
from liftscope.nuisance.random_intercepts import outcomes_by_label, pairs_by_label, without_labels
from liftscope.progress import Tracker
from liftscope.regressors.additive import fit_additive
from liftscope.regressors.folds import Folds
from liftscope.regressors.linear import fit_penalised
from liftscope.regressors.models import HeldOut, Model, PerArm
from liftscope.regressors.parallel import run_parallel
from liftscope.regressors.task import Task, fit_constant, overall_mean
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
    arm, held_out, known = study.arm, HeldOut(study.x, folds), study.known_propensities
    task = Task(
        x=study.x,
        y=study.y,
        folds=folds,
        weight=study.weight,
        cluster=study.cluster,
        binary=study.design.binary,
        seed=seed,
        track=track,
    )
    estimated = known is None and not use_shares
    blind = replace(task, x=without_labels(study))
    members = outcome_library(blind.part(0.6 if estimated else 1, "Modelling the outcome"), arm)
    outcome_model = blend_outcomes(task, arm, list(members.values()), held_out)
    outcomes = outcomes_by_label(study, held_out(outcome_model))
    if known is not None:
        # The chances can follow what the features do not. Each arm's level takes that up, not its residuals.
        ipw = study.weights / factual(known, arm)
        outcomes = outcomes + np.bincount(arm, ipw * (study.y - factual(outcomes, arm))) / np.bincount(
            arm, ipw
        )

    # Without columns, the model of the propensity is the arms' shares.
    given = replace(task, x=blind.x if estimated else task.x[:, :0])
    share, stage = 0.4 * estimated / arm.max(), "Modelling who was treated" * estimated
    models = [fit_propensity(given.part(share, stage), arm, index) for index in range(1, arm.max() + 1)]
    pairs = held_out(PerArm(tuple(models)))
    propensities = propensities_from_pairs(pairs_by_label(study, folds, pairs) if estimated else pairs)
    return Nuisances(
        study=study,
        task=task,
        held_out=held_out,
        use_shares=use_shares and known is None,
        outcomes=outcomes,
        propensities=propensities if known is None else known,
        explained=float(1 - np.var(task.y - factual(outcomes, arm)) / np.var(task.y)),
        outcome_model=outcome_model,
        outcome_members=members,
        propensity_models=tuple(models),
    )


def outcome_library(task: Task, arm: np.ndarray) -> dict[str, Model]:
    if not task.x.shape[1]:
        return {"Arm means": fit_each_arm(task, arm, overall_mean)}
    depth = 3 if len(arm) < 3_000 else 4
    library: dict[str, Callable[[], Model]] = {
        BOOSTED: partial(fit_all_arms, task.part(0.6), arm, partial(boost, depth=depth)),
        ADDITIVE: partial(fit_additive, task.part(0.25), output=arm),
        "Linear model": partial(fit_all_arms, task.part(0.15), arm, fit_penalised),
        "Arm means": partial(fit_each_arm, task.part(0), arm, fit_constant),
    }
    return dict(zip(library, run_parallel(*library.values()), strict=True))

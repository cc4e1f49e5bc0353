"""The outcome and propensity models behind the evidence. They do not depend on the chosen method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from liftscope.data.study import Study
from liftscope.learners.additive import fit_additive
from liftscope.learners.blend import blend
from liftscope.learners.folds import Folds
from liftscope.learners.linear import fit_penalised
from liftscope.learners.links import slope, to_mean, to_score
from liftscope.learners.models import Constant, HeldOut, Model
from liftscope.learners.outcomes import blend_outcomes, factual, fit_all_arms, fit_each_arm
from liftscope.learners.parallel import together
from liftscope.learners.task import Task, fit_constant
from liftscope.learners.trees import boost
from liftscope.progress import Tracker

BOOSTED = "Outcomes from boosted trees"
ADDITIVE = "Outcomes from an additive model"


@dataclass(frozen=True, eq=False)
class Nuisance:
    outcomes: np.ndarray  # (rows, arms), held out
    propensities: np.ndarray  # (rows, arms), held out and unclipped
    explained: float  # the share of the outcome's variance, held out
    outcome_model: Model
    outcome_members: dict[str, Model]
    propensity_models: tuple[Model, ...]  # for each treated arm, its chance against control alone


def outcome_task(study: Study, folds: Folds, seed: int, track: Tracker) -> Task:
    return Task(
        x=study.x,
        y=study.y,
        folds=folds,
        cluster=study.cluster,
        binary=study.design.binary,
        seed=seed,
        track=track,
    )


def fit_nuisance(study: Study, task: Task, held_out: HeldOut, *, use_shares: bool) -> Nuisance:
    """With `use_shares`, the arms' shares are the propensities."""
    arm = study.arm
    members = _outcome_library(task.part(1 if use_shares else 0.6, "Modelling the outcome"), arm)
    outcome_model = blend_outcomes(task, arm, list(members.values()), held_out)
    outcomes = held_out(outcome_model)
    for levels in study.pooled_levels():
        outcomes = (
            outcomes + _level_shifts(task.y - factual(outcomes, arm), None, levels, task.folds)[:, None]
        )

    counts = np.bincount(arm)
    if use_shares:
        pairs = counts[1:] / (counts[1:] + counts[0])
        models: list[Model] = [Constant(np.full((task.folds.count, 1), share)) for share in pairs]
        propensities = np.tile(counts / len(arm), (len(arm), 1))
    else:
        share, stage = 0.4 / (len(counts) - 1), "Modelling who was treated"
        models = [_fit_propensity(task.part(share, stage), arm, index) for index in range(1, len(counts))]
        pairs = np.hstack([held_out(model) for model in models])
        for levels in study.pooled_levels():
            for index, chance in enumerate(pairs.T, start=1):
                paired = np.isin(arm, (0, index))
                surprise, curvature = paired * ((arm == index) - chance), paired * slope(chance, "logit")
                shifts = _level_shifts(surprise, curvature, levels, task.folds)
                chance[:] = to_mean(to_score(chance, "logit") + shifts, "logit")
        propensities = chances_from_pairs(pairs)
    explained = float(1 - np.var(task.y - factual(outcomes, arm)) / np.var(task.y))
    return Nuisance(outcomes, propensities, explained, outcome_model, members, tuple(models))


def chances_from_pairs(pairs: np.ndarray) -> np.ndarray:
    """Every arm's chance, from each treated arm's chance against control alone."""
    odds = np.column_stack([np.ones(len(pairs)), np.exp(to_score(pairs, "logit"))])
    return odds / odds.sum(axis=1, keepdims=True)


def _outcome_library(task: Task, arm: np.ndarray) -> dict[str, Model]:
    depth = 3 if len(arm) < 3_000 else 4
    library: dict[str, Callable[[], Model]] = {
        BOOSTED: partial(fit_all_arms, task.part(0.6), arm, partial(boost, depth=depth)),
        ADDITIVE: partial(fit_additive, task.part(0.25), output=arm),
        "Linear model": partial(fit_all_arms, task.part(0.15), arm, fit_penalised),
        "Arm means": partial(fit_each_arm, task.part(0), arm, fit_constant),
    }
    return dict(zip(library, together(*library.values()), strict=True))


def _fit_propensity(task: Task, arm: np.ndarray, index: int) -> Model:
    pair = replace(task, y=(arm == index).astype(float), binary=True)[np.isin(arm, (0, index))]
    share = Constant(np.full((task.folds.count, 1), pair.y.mean()))
    if (
        pair.cluster is not None
        and np.isin(pd.Series(pair.y).groupby(pair.cluster).mean(), (0, 1)).mean() > 0.9
    ):
        # A cluster that was assigned whole is one toss of the coin, however many rows it has.
        shuffled = np.random.default_rng(task.seed).permutation(len(pair.y))
        pair = pair[shuffled[np.unique(pair.cluster[shuffled], return_index=True)[1]]]
    members: list[Model] = together(
        partial(boost, pair.part(0.6), depth=3),
        partial(fit_additive, pair.part(0.25)),
        partial(fit_penalised, pair.part(0.15)),
    )
    # On the log-odds scale a little weight on the constant cannot hide a chance near zero.
    return blend(pair, [share, *members], link="logit")


def _level_shifts(
    surprise: np.ndarray, curvature: np.ndarray | None, levels: np.ndarray, folds: Folds
) -> np.ndarray:
    """Each row's shift from the other folds' rows of its category, shrunk as a random effect.

    It adjusts for categories that are too many to have a column each.
    """
    if curvature is None:
        noise = max(float(surprise.var()), 1e-60)
        surprise, curvature = surprise / noise, np.full(len(surprise), 1 / noise)
    cells = levels * folds.count + folds.of_row
    size = (levels.max() + 1) * folds.count
    sums, weights = (np.bincount(cells, one, size).reshape(-1, folds.count) for one in (surprise, curvature))
    # Only products of rows in different folds count, so a cluster's shared shock is not mistaken for one.
    pairs = (weights.sum(axis=1) ** 2).sum() - (weights**2).sum()
    variance = ((sums.sum(axis=1) ** 2).sum() - (sums**2).sum()) / pairs if pairs > 0 else 0.0
    if variance <= 0:
        return np.zeros(len(levels))
    others = [values.sum(axis=1, keepdims=True) - values for values in (sums, weights)]
    return (others[0] / (others[1] + 1 / variance)).ravel()[cells]

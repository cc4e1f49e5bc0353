"""Auto: many models of the effect, blended by how well they predict held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from liftscope.cate.marginal_outcome import (
    Augmented,
    MarginalOutcome,
    column_prior,
    extend,
    fit_outcome_scale,
    fit_scaled,
)
from liftscope.cate.r_learner import residual_task
from liftscope.nuisance.fit import ADDITIVE, BOOSTED, Nuisances
from liftscope.nuisance.outcomes import blend_outcomes, fit_each_arm
from liftscope.regressors.additive import fit_additive, fit_multiplicative
from liftscope.regressors.blend import blend, blend_weights, make_blend
from liftscope.regressors.linear import fit_penalised
from liftscope.regressors.models import Contrast, Model, Output, PerArm
from liftscope.regressors.pairs import fit_pairs
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.smooth import fit_smooth
from liftscope.regressors.task import Task, fit_constant
from liftscope.regressors.trees import boost

CONSTANT = "The same effect for everyone"
PAIRS = "Effect from pairs of columns"
SHAPES = "Effect from a few columns"
CURVES = "Effect from smooth curves"
LINEAR = "Effect from a linear model"
TREES = "Effect from boosted trees"
NETWORKS = ("TARNet", "TARNet, heavily penalised")
EACH_ARM = "Outcomes from sums or factors, by arm"
OUTCOME_BLEND = "Blend of outcome models"

# What each candidate is believed in before the held-out rows speak.
PRIOR = {
    CONSTANT: 2.5,
    PAIRS: 6.0,
    SHAPES: 1.0,
    CURVES: 1.5,
    LINEAR: 1.0,
    TREES: 1.0,
    NETWORKS[0]: 0.4,
    NETWORKS[1]: 0.5,
    OUTCOME_BLEND: 0.7,
    ADDITIVE: 0.6,
    BOOSTED: 0.3,
    EACH_ARM: 0.2,
}
MOST_ROWS_FOR_SMALL_MODELS = 200_000  # beyond this, trees find the same at a small part of the cost
STRONG_SIGNAL = 0.25  # of the outcome's variance, explained


@dataclass(frozen=True, eq=False)
class CandidateLosses:
    """One arm's candidates on its held-out rows."""

    names: tuple[str, ...]
    weights: np.ndarray
    losses: np.ndarray  # (candidates, rows) R-loss; the constant comes first
    cluster: np.ndarray | None


def fit_auto(task: Task, nuisance: Nuisances) -> tuple[Model, list[CandidateLosses]]:
    arm, held_out = nuisance.study.arm, nuisance.held_out
    members = nuisance.outcome_members | _more_outcome_models(task.part(0.5, "Training networks"), nuisance)
    best = members[OUTCOME_BLEND] = blend_outcomes(task, arm, list(members.values()), held_out)
    contrasts = {name: Contrast(model) for name, model in members.items() if name in PRIOR}
    usual = MarginalOutcome(best, np.bincount(arm) / len(arm))
    outcomes, held_usual = held_out(best), held_out(usual)[:, 0]
    room, favour = fit_outcome_scale(task, usual), column_prior(task.x, held_usual)

    def one(index: int) -> tuple[Model, CandidateLosses]:
        paired = (arm == 0) | (arm == index)
        plain = residual_task(task.part(0.5 / arm.max()), arm, outcomes, nuisance.propensities, index)
        variance = np.ones(len(plain.y)) if room is None else room.of(held_usual[paired])
        # Full weights would let those who seldom say yes set the effect for everyone.
        steady = replace(plain, weight=plain.weights / variance ** (0.7 if task.binary else 1))

        def extended(learner: Callable[[Task], Model], part: Task) -> Model:
            return Augmented(learner(replace(part, x=extend(part.x, held_usual[paired]))), usual)

        def curves(part: Task) -> Model:
            if room is None:
                return fit_smooth(part, favour)
            unweighted = replace(part, weight=plain.weight)
            return fit_scaled(unweighted, lambda scaled: fit_smooth(scaled, favour), room, variance)

        learners: dict[str, Callable[[Task], Model]] = {
            CONSTANT: lambda _: fit_constant(plain),
            PAIRS: lambda part: extended(lambda wide: fit_pairs(wide, np.append(favour, 3)), part),
            SHAPES: lambda part: extended(fit_additive, part),
            CURVES: curves,
            LINEAR: fit_penalised,
            TREES: lambda part: boost(part, depth=2 if len(part.y) < 100_000 else 4),
        }
        if len(plain.y) > MOST_ROWS_FOR_SMALL_MODELS:
            del learners[PAIRS]
        fitted = parallel_map(lambda learner: learner(steady.part(1 / len(learners))), learners.values())
        candidates = dict(zip(learners, fitted, strict=True))
        candidates |= {name: Output(model, index - 1) for name, model in contrasts.items()}
        predictions = np.array([held_out(model)[paired, 0] for model in candidates.values()])
        judged = replace(plain, weight=plain.weights / variance)
        weights = blend_weights(judged, predictions.T, np.array([PRIOR[name] for name in candidates]))
        losses = judged.weights * (predictions - judged.y) ** 2
        contest = CandidateLosses(tuple(candidates), weights.mean(axis=0), losses, judged.cluster)
        return make_blend(list(candidates.values()), weights), contest

    models, contests = zip(*parallel_map(one, range(1, arm.max() + 1)), strict=True)
    return PerArm(models), list(contests)


def _more_outcome_models(task: Task, nuisance: Nuisances) -> dict[str, Model]:
    """Effort follows how much the features say about the outcome: faint signals do not repay it."""
    from liftscope.cate.tarnet import fit_tarnets

    arm, explained = nuisance.study.arm, nuisance.explained
    if explained < STRONG_SIGNAL:
        return {NETWORKS[0]: fit_tarnets(task, arm, strengths=(1.5,), arm_weighting=0, steps=400, ramps=0)[0]}
    networks = fit_tarnets(task, arm, arm_weighting=0, explained=explained)
    members: dict[str, Model] = dict(zip(NETWORKS, networks, strict=True))
    if not task.binary and len(arm) <= MOST_ROWS_FOR_SMALL_MODELS:
        members[EACH_ARM] = fit_each_arm(task.part(0), arm, _adding_or_multiplying)
    return members


def _adding_or_multiplying(task: Task) -> Model:
    """Sales and earnings often grow by factors, which trees and networks follow poorly to the extremes."""
    if np.mean(task.y > 0) < 0.6 or task.means().min() < 0.3 * task.y.std():
        return fit_additive(task)
    return blend(task, [fit_additive(task), fit_multiplicative(task)])

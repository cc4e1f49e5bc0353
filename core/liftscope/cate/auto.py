"""Auto: a stack of CATE learners, weighted by held-out R-loss."""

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
    standardised_model,
)
from liftscope.cate.r_learner import residual_task
from liftscope.nuisance.fit import ADDITIVE, BOOSTED, Nuisances
from liftscope.nuisance.outcomes import blend_outcomes, fit_each_arm
from liftscope.nuisance.random_intercepts import outcomes_by_label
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

# Prior stacking weights.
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
STRONG_SIGNAL = 0.25  # held-out R squared of the outcome


@dataclass(frozen=True, eq=False)
class CandidateLosses:
    """The stacking weights and held-out R-losses of one arm's candidates."""

    names: tuple[str, ...]
    weights: np.ndarray
    losses: np.ndarray  # (candidates, rows) R-loss; the constant comes first
    cluster: np.ndarray | None


def fit_auto(task: Task, nuisances: Nuisances) -> tuple[Model, list[CandidateLosses]]:
    """The CATE as sum_k w_k tau_k(x), with w on the simplex fitted under a Dirichlet prior to the held-out
    R-loss, sum ((y - m(x)) - (A - e(x)) tau(x))^2 (R-stacking; Nie and Wager 2021).
    """
    arm, held_out = nuisances.study.arm, nuisances.held_out
    members = nuisances.outcome_members | _more_outcome_models(task.part(0.5, "Training networks"), nuisances)
    best = members[OUTCOME_BLEND] = blend_outcomes(task, arm, list(members.values()), held_out)
    contrasts = {name: Contrast(model) for name, model in members.items() if name in PRIOR}
    marginal = MarginalOutcome(best, np.bincount(arm) / len(arm))
    outcomes = outcomes_by_label(nuisances.study, held_out(best))
    held_marginal = held_out(marginal)[:, 0]
    extra = standardised_model(marginal, held_marginal, task.folds.count)
    held_extra = held_out(extra)[:, 0]
    scale, prior = fit_outcome_scale(task, marginal), column_prior(task.x, held_marginal)

    def one(index: int) -> tuple[Model, CandidateLosses]:
        paired = (arm == 0) | (arm == index)
        r_task = residual_task(task.part(0.5 / arm.max()), arm, outcomes, nuisances.propensities, index)
        variance = np.ones(len(r_task.y)) if scale is None else scale.of(held_marginal[paired])
        # Tempered for a binary outcome, or rows with rare events would dominate the fit.
        tempered = replace(r_task, weight=r_task.weights / variance ** (0.7 if task.binary else 1))

        def extended(learner: Callable[[Task], Model], part: Task) -> Model:
            return Augmented(learner(replace(part, x=extend(part.x, held_extra[paired]))), extra)

        def curves(part: Task) -> Model:
            if scale is None:
                return fit_smooth(part, prior)
            unweighted = replace(part, weight=r_task.weight)
            return fit_scaled(unweighted, lambda scaled: fit_smooth(scaled, prior), scale, variance)

        learners: dict[str, Callable[[Task], Model]] = {
            CONSTANT: lambda _: fit_constant(r_task),
            PAIRS: lambda part: extended(lambda wide: fit_pairs(wide, np.append(prior, 3)), part),
            SHAPES: lambda part: extended(fit_additive, part),
            CURVES: curves,
            LINEAR: fit_penalised,
            TREES: lambda part: boost(part, depth=2 if len(part.y) < 100_000 else 4),
        }
        if len(r_task.y) > MOST_ROWS_FOR_SMALL_MODELS:
            del learners[PAIRS]
        fitted = parallel_map(lambda learner: learner(tempered.part(1 / len(learners))), learners.values())
        candidates = dict(zip(learners, fitted, strict=True))
        candidates |= {name: Output(model, index - 1) for name, model in contrasts.items()}
        predictions = np.array([held_out(model)[paired, 0] for model in candidates.values()])
        standardised = replace(r_task, weight=r_task.weights / variance)
        weights = blend_weights(standardised, predictions.T, np.array([PRIOR[name] for name in candidates]))
        losses = standardised.weights * (predictions - standardised.y) ** 2
        model = make_blend(list(candidates.values()), weights)
        return model, CandidateLosses(tuple(candidates), weights.mean(axis=0), losses, standardised.cluster)

    models, by_arm = zip(*parallel_map(one, range(1, arm.max() + 1)), strict=True)
    return PerArm(models), list(by_arm)


def _more_outcome_models(task: Task, nuisances: Nuisances) -> dict[str, Model]:
    """Further outcome models. The costly ones are fitted only where the outcome is predictable."""
    from liftscope.cate.tarnet import fit_tarnets

    arm, explained = nuisances.study.arm, nuisances.explained
    if explained < STRONG_SIGNAL:
        return {NETWORKS[0]: fit_tarnets(task, arm, strengths=(1.5,), arm_weighting=0, steps=400, ramps=0)[0]}
    networks = fit_tarnets(task, arm, arm_weighting=0, explained=explained)
    members: dict[str, Model] = dict(zip(NETWORKS, networks, strict=True))
    if not task.binary and len(arm) <= MOST_ROWS_FOR_SMALL_MODELS:
        members[EACH_ARM] = fit_each_arm(task.part(0), arm, _additive_or_log_linear)
    return members


def _additive_or_log_linear(task: Task) -> Model:
    """Stacks in a log-linear model for a positive outcome, whose tails other models fit poorly."""
    if np.mean(task.y > 0) < 0.6 or task.means().min() < 0.3 * task.y.std():
        return fit_additive(task)
    return blend(task, [fit_additive(task), fit_multiplicative(task)])

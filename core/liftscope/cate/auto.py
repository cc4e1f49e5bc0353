"""Auto: the outcome models that suit this kind of outcome, and a stack of effects on top of them."""

from dataclasses import replace
from functools import partial

import numpy as np

from liftscope.cate.blind_rows import guarded
from liftscope.cate.candidates import CANDIDATES, MOST_ROWS_FOR_SMALL_MODELS
from liftscope.cate.heavy_tails import clipped, has_heavy_tails, tail_effects
from liftscope.cate.stacking import OUTCOME_BLEND, CandidateLosses, Problem, stack_effects
from liftscope.cate.two_part import FEWEST_BUYERS, fit_amounts, in_proportion, is_spend, two_part
from liftscope.nuisance.fit import ADDITIVE, BOOSTED, Nuisances, outcome_library
from liftscope.nuisance.outcomes import fit_each_arm
from liftscope.nuisance.random_intercepts import outcomes_by_label
from liftscope.regressors.additive import fit_additive, fit_multiplicative
from liftscope.regressors.blend import blend, weighted_sum
from liftscope.regressors.hierarchical import fit_hierarchical
from liftscope.regressors.models import Constant, Model
from liftscope.regressors.task import Task

NETWORKS = ("TARNet", "TARNet, heavily penalised")
EACH_ARM = "Outcomes from sums or factors, by arm"
RATIOS = "Odds or rates, from many columns"
FEW_RATIOS = "Rates from a few columns"
TWO_PART = "Chance of buying times the amount"
ROBUST = "Effect without the outliers"

PATTERNS = {one.name: one.pattern for one in CANDIDATES if one.pattern} | {
    **dict.fromkeys(NETWORKS, "changes smoothly with several columns at once"),
    **dict.fromkeys(
        (RATIOS, FEW_RATIOS), "multiplies each person's odds or rate, by a factor that can differ"
    ),
    EACH_ARM: "arises because each arm's outcome follows columns of its own",
    TWO_PART: "is found from who has an amount at all, and how large it is",
    ROBUST: "shows once a few extreme outcomes are kept from hiding it",
}
# R-loss is too noisy to confirm these, and their patterns claim no form for the effect.
CHOSEN_BY_OWN_LOSS = (TWO_PART, ROBUST)

# Prior stacking weights of the effects that the outcome models imply.
PRIORS = {
    NETWORKS[0]: 0.4,
    NETWORKS[1]: 0.5,
    OUTCOME_BLEND: 0.7,
    ADDITIVE: 0.6,
    BOOSTED: 0.3,
    EACH_ARM: 0.2,
    RATIOS: 1.0,
    TWO_PART: 1.0,
}
RARE_PRIORS = PRIORS | {RATIOS: 40.0, FEW_RATIOS: 15.0, OUTCOME_BLEND: 10.0}
# For a model that was chosen by a sharper loss than R-loss, which then overrules it only on clear evidence.
TRUSTED = 200.0
AS_GOOD = 1.01  # a ratio of held-out squared errors
STRONG_SIGNAL = 0.25  # held-out R squared of the outcome
MOST_COLUMNS_FOR_RATIOS = 200


def fit_auto(task: Task, nuisances: Nuisances) -> tuple[Model, list[CandidateLosses]]:
    study = nuisances.study
    problem = Problem(
        task=replace(task.part(0.5), counts=_is_count(task)),
        arm=study.arm,
        propensities=nuisances.propensities,
        held_out=nuisances.held_out,
        members=nuisances.outcome_members
        | _more_outcome_models(task.part(0.5, "Training networks"), study.arm, nuisances.explained),
        with_labels=partial(outcomes_by_label, study),
    )
    problem, priors = _with_ratios(problem), {}
    if is_spend(problem.task, study.arm):
        model, holds = _fit_two_part(problem)
        problem, priors = (
            replace(problem, members={**problem.members, TWO_PART: model}),
            {TWO_PART: TRUSTED} if holds else {},
        )
    if not (priors or task.binary or problem.task.counts) and has_heavy_tails(
        task.y, problem.residuals(problem.best), problem.usual
    ):
        problem = replace(problem, effects={ROBUST: (TRUSTED, _fit_robust(problem))})
    model, losses = _stack(problem, priors)
    return guarded(model, problem, nuisances.propensity_models), losses


def _stack(problem: Problem, priors: dict[str, float] | None = None) -> tuple[Model, list[CandidateLosses]]:
    return stack_effects(problem, (RARE_PRIORS if problem.rare else PRIORS) | (priors or {}))


def _is_count(task: Task) -> bool:
    """Small whole numbers from zero, that spread at least as a Poisson count does."""
    y = task.y
    whole = not task.binary and y.min() == 0 and y.mean() < 20 and bool(np.all(y == np.rint(y)))
    return whole and bool(y.var() > 0.9 * y.mean() and np.mean(y == 1) > 0.02 and np.median(y) < y.mean())


def _with_ratios(problem: Problem) -> Problem:
    """Models with arm terms on the scale of odds or rates."""
    task, more = problem.task.part(0), {}
    if (task.binary or task.counts) and task.x.shape[1] <= MOST_COLUMNS_FOR_RATIOS:
        more[RATIOS] = fit_hierarchical(task, problem.arm, problem.column_prior)
    if task.counts:
        more[FEW_RATIOS] = fit_additive(task, output=problem.arm)
    return replace(problem, members={**problem.members, **more}) if more else problem


def _derived(problem: Problem, y: np.ndarray, *, binary: bool = False) -> Problem:
    task = replace(problem.task.part(0), y=y, binary=binary)
    members = outcome_library(task, problem.arm)
    return Problem(
        task=task,
        arm=problem.arm,
        propensities=problem.propensities,
        held_out=problem.held_out,
        members=members,
    )


def _fit_two_part(problem: Problem) -> tuple[Model, bool]:
    """The model, and whether the data bear its form out."""
    task, arm = problem.task.part(0), problem.arm
    model = amounts = fit_amounts(task, arm)
    if np.sum(task.y <= 0) >= FEWEST_BUYERS * (arm.max() + 1):
        # Likely buyers tend to pay more too, so it matters here whether the effect grows with their chance.
        buying = _with_ratios(replace(_derived(problem, 1.0 * (task.y > 0), binary=True), rare_below=0.25))
        model = two_part(amounts, buying.marginal, _stack(buying)[0], np.bincount(arm) / len(arm))
    own, best = (task.weights @ problem.residuals(one) ** 2 for one in (model, problem.best))
    return model, own < AS_GOOD * best and in_proportion(task.y - problem.residuals(amounts), task.y, arm)


def _fit_robust(problem: Problem) -> Model:
    """Two steps of Huber's estimator, and then the tails' mean effect where there clearly is one."""
    y, step = problem.task.y, problem
    for _ in range(2):
        fitted = step.task.y - step.residuals(step.best)
        step = _derived(problem, fitted + clipped(y - fitted, step.usual))
    explained = 1 - step.residuals(step.best).var() / step.task.y.var()
    step = replace(step, members={**step.members, **_more_outcome_models(step.task, step.arm, explained)})
    arrays = y - step.task.y, problem.arm, problem.propensities, problem.task.weights
    folds = map(problem.task.folds.training, range(problem.task.folds.count))
    tails = [tail_effects(*(one[rows] for one in arrays)) for rows in folds]
    return weighted_sum((1, _stack(step)[0]), (1, Constant(np.array(tails))))


def _more_outcome_models(task: Task, arm: np.ndarray, explained: float) -> dict[str, Model]:
    """Further outcome models. The costly ones are fitted only where the outcome is predictable."""
    from liftscope.cate.tarnet import fit_tarnets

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

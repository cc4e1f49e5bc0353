"""A stack of CATE learners, weighted by held-out R-loss."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from liftscope.cate.candidates import CANDIDATES, RARE, Candidate, EffectTask
from liftscope.cate.heavy_tails import relative_variance
from liftscope.cate.marginal_outcome import (
    MarginalOutcome,
    column_prior,
    fit_outcome_scale,
    standardised_model,
)
from liftscope.cate.r_learner import residual_task
from liftscope.nuisance.outcomes import blend_outcomes, factual
from liftscope.regressors.blend import blend_weights, make_blend
from liftscope.regressors.components import fit_components
from liftscope.regressors.models import Contrast, HeldOut, Model, Output, PerArm
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.task import Task

OUTCOME_BLEND = "Blend of outcome models"


@dataclass(frozen=True, eq=False)
class CandidateLosses:
    """The stacking weights and held-out R-losses of one arm's candidates."""

    names: tuple[str, ...]
    weights: np.ndarray
    losses: np.ndarray  # (candidates, rows) R-loss; the constant comes first
    cluster: np.ndarray | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """An outcome whose effect is sought: the study's own, or one derived from it."""

    task: Task
    arm: np.ndarray
    propensities: np.ndarray
    held_out: HeldOut
    members: Mapping[str, Model]  # models of each arm's outcome
    with_labels: Callable[[np.ndarray], np.ndarray] = lambda outcomes: outcomes  # see outcomes_by_label
    # Models of every arm's effect that join the candidates, each with its prior weight.
    effects: Mapping[str, tuple[float, Model]] = field(default_factory=dict)

    rare_below: float = RARE  # the rate under which a yes/no outcome counts as rare

    @cached_property
    def best(self) -> Model:
        return blend_outcomes(self.task, self.arm, list(self.members.values()), self.held_out)

    @cached_property
    def marginal(self) -> Model:
        return MarginalOutcome(self.best, np.bincount(self.arm) / len(self.arm))

    @property
    def usual(self) -> np.ndarray:
        """The marginal outcome, held out."""
        return self.held_out(self.marginal)[:, 0]

    @cached_property
    def column_prior(self) -> np.ndarray:
        return column_prior(self.task.x, self.usual)

    def residuals(self, model: Model) -> np.ndarray:
        return self.task.y - factual(self.held_out(model), self.arm)

    @property
    def rare(self) -> bool:
        mean = self.task.y.mean()
        return self.task.counts or (self.task.binary and min(mean, 1 - mean) < self.rare_below)


def stack_effects(problem: Problem, priors: Mapping[str, float]) -> tuple[Model, list[CandidateLosses]]:
    """The CATE as sum_k w_k tau_k(x), with w on the simplex fitted under a Dirichlet prior to the held-out
    R-loss, sum ((y - m(x)) - (A - e(x)) tau(x))^2 (R-stacking; Nie and Wager 2021).

    The outcome models that have `priors` are candidates too, by the effects that they imply.
    """
    task, arm, held_out = problem.task, problem.arm, problem.held_out
    members = {**problem.members, OUTCOME_BLEND: problem.best}
    given = {name: (priors[name], Contrast(one)) for name, one in members.items() if name in priors}
    outcomes, marginal = problem.with_labels(held_out(problem.best)), problem.usual
    usual = standardised_model(problem.marginal, marginal, task.folds.count)
    held_usual, scale, columns = (
        held_out(usual)[:, 0],
        fit_outcome_scale(task, problem.marginal),
        problem.column_prior,
    )
    components = fit_components(task.x)
    variance = (
        relative_variance(task.y - factual(outcomes, arm), marginal) if scale is None else scale.of(marginal)
    )

    def one(index: int) -> tuple[Model, CandidateLosses]:
        paired = (arm == 0) | (arm == index)
        r_task = residual_task(
            task.part(1 / arm.max() / len(CANDIDATES)), arm, outcomes, problem.propensities, index
        )
        effect = EffectTask(
            task=replace(r_task, counts=False),
            rare=problem.rare,
            usual=usual,
            held_usual=held_usual[paired],
            scale=scale,
            variance=variance[paired],
            tempering=0.7 if task.binary else 1,  # or rows with rare events would dominate the fit
            column_prior=columns,
            components=components,
        )
        judged = replace(effect.task, weight=r_task.weights / effect.variance)

        def fit(candidates: list[Candidate], on: EffectTask) -> dict[str, tuple[float, Model]]:
            tried = [one for one in candidates if one.when(on)]
            models = parallel_map(lambda one: one.fit(on), tried)
            return {one.name: (one.prior, model) for one, model in zip(tried, models, strict=True)}

        def predict() -> tuple[np.ndarray, np.ndarray]:
            predictions = np.array([held_out(model)[paired, 0] for _, model in fitted.values()])
            return predictions, judged.weights * (predictions - judged.y) ** 2

        fitted = fit([one for one in CANDIDATES if not one.second_round], effect)
        fitted |= {
            name: (prior, Output(model, index - 1))
            for name, (prior, model) in {**given, **problem.effects}.items()
        }
        losses = predict()[1]
        gains = losses[0] - losses[np.argmin(losses.sum(axis=1))]
        evidence = 2 * gains.sum() / (np.linalg.norm(gains - gains.mean()) or 1)
        fitted |= fit([one for one in CANDIDATES if one.second_round], replace(effect, evidence=evidence))
        (predictions, losses), (prior, models) = predict(), zip(*fitted.values(), strict=True)
        weights = blend_weights(judged, predictions.T, np.array(prior))
        return make_blend(models, weights), CandidateLosses(
            tuple(fitted), weights.mean(axis=0), losses, judged.cluster
        )

    models, by_arm = zip(*parallel_map(one, range(1, arm.max() + 1)), strict=True)
    return PerArm(models), list(by_arm)

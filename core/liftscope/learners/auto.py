"""Auto: many models of the effect, blended by how well they predict held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from liftscope.learners.additive import fit_additive
from liftscope.learners.blend import blend_weights, make_blend
from liftscope.learners.linear import fit_penalised
from liftscope.learners.meta import residual_task
from liftscope.learners.models import Contrast, HeldOut, Model, Output, PerArm
from liftscope.learners.nuisance import Nuisance
from liftscope.learners.outcomes import blend_outcomes, fit_each_arm
from liftscope.learners.parallel import each, together
from liftscope.learners.task import Task, fit_constant
from liftscope.learners.trees import boost

CONSTANT = "The same effect for everyone"


@dataclass(frozen=True, eq=False)
class Contest:
    """One arm's candidates on its held-out rows."""

    names: tuple[str, ...]
    weights: np.ndarray
    losses: np.ndarray  # (rows, candidates) R-loss; the constant comes first
    cluster: np.ndarray | None


def fit_auto(
    task: Task, arm: np.ndarray, nuisance: Nuisance, held_out: HeldOut
) -> tuple[Model, list[Contest]]:
    members = nuisance.outcome_members | _more_outcome_models(
        task.part(0.7, "Trying networks and trees"), arm
    )
    best = blend_outcomes(task, arm, list(members.values()), held_out)
    contrasts = {
        name: Contrast(model) for name, model in members.items() if name not in ("Arm means", "Linear model")
    }
    contrasts["Blend of outcome models"] = Contrast(best)
    outcomes, effects = held_out(best), int(arm.max())

    def one(index: int) -> tuple[Model, Contest]:
        part = task.part(0.3 / effects, "Modelling the effect")
        residuals = residual_task(part, arm, outcomes, nuisance.propensities, index)
        candidates = effect_candidates(residuals) | {
            name: Output(model, index - 1) for name, model in contrasts.items()
        }
        paired = (arm == 0) | (arm == index)
        predictions = np.hstack([held_out(model)[paired] for model in candidates.values()])
        weights = blend_weights(residuals, predictions)
        losses = residuals.weights[:, None] * (predictions - residuals.y[:, None]) ** 2
        contest = Contest(tuple(candidates), weights.mean(axis=0), losses, residuals.cluster)
        return make_blend(list(candidates.values()), weights), contest

    models, contests = zip(*each(one, range(1, effects + 1)), strict=True)
    return PerArm(models), list(contests)


def _more_outcome_models(task: Task, arm: np.ndarray) -> dict[str, Model]:
    from liftscope.neural.tarnet import fit_tarnets

    def networks() -> dict[str, Model]:
        return dict(
            zip(("TARNet", "TARNet, heavily penalised"), fit_tarnets(task.part(0.7), arm), strict=True)
        )

    def trees() -> dict[str, Model]:
        return {"Boosted trees for each arm": fit_each_arm(task.part(0.3), arm, partial(boost, depth=3))}

    return {name: model for found in together(networks, trees) for name, model in found.items()}


def effect_candidates(residuals: Task) -> dict[str, Model]:
    """Direct models of the effect, from a `residual_task`."""
    learners: dict[str, Callable[[Task], Model]] = {
        CONSTANT: fit_constant,
        "R-learner, additive": fit_additive,
        "R-learner, linear": fit_penalised,
        "R-learner, boosted trees": partial(boost, depth=2),
    }
    fitted = each(lambda learner: learner(residuals.part(1 / len(learners))), learners.values())
    return dict(zip(learners, fitted, strict=True))

"""What keeps a stack safe where R-loss cannot see: rows that hardly ever get one of the two arms."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from liftscope.cate.stacking import Problem
from liftscope.cate.x_learner import PropensityWeighted
from liftscope.regressors.blend import blend, weighted_sum
from liftscope.regressors.models import Batch, Clipped, Model, Output, PerArm
from liftscope.regressors.task import fit_constant
from liftscope.regressors.trees import boost

HALF_SEEN = 0.05  # of the overlap at which the loss has most of its weight
MOSTLY_BLIND = 0.3  # of the rows
WELL_PREDICTED = 0.25  # held-out R squared
MARGIN = 0.5  # of the outcome's range


@dataclass(frozen=True, eq=False)
class Visibility:
    """v / (v + half), where v = e (1 - e) is a row's expected weight in the R-loss."""

    propensity: Model
    half: float

    def predict(self, batch: Batch) -> np.ndarray:
        overlap = batch.of(self.propensity) * (1 - batch.of(self.propensity))
        return overlap / (overlap + self.half)


def guarded(effects: Model, problem: Problem, propensity_models: tuple[Model, ...]) -> Model:
    """The arms' own outcome models carry the blind rows, and no effect exceeds the outcome's range."""
    arms: list[Model] = []
    own = cache(partial(_own_outcome, problem))
    for index, propensity in enumerate(propensity_models, 1):
        chance, effect = problem.held_out(propensity)[:, 0], Output(effects, index - 1)
        overlap = chance * (1 - chance)
        seen = Visibility(propensity, HALF_SEEN * float(overlap @ overlap / overlap.sum()))
        blind = np.mean(1 - problem.held_out(seen)) > MOSTLY_BLIND
        if blind and min(_explained(problem, arm) for arm in (0, index)) < WELL_PREDICTED:
            arms.append(PropensityWeighted(effect, weighted_sum((1, own(index)), (-1, own(0))), seen))
        else:
            arms.append(effect)
    reach = float(np.ptp(problem.task.y)) * (1 if problem.task.binary else 1 + MARGIN)
    return Clipped(PerArm(tuple(arms)), reach)


def _explained(problem: Problem, arm: int) -> float:
    rows = problem.arm == arm
    return float(1 - problem.residuals(problem.best)[rows].var() / (problem.task.y[rows].var() or 1))


def _own_outcome(problem: Problem, arm: int) -> Model:
    """An arm whose own rows bear out little of the joint models gets ones that do not extrapolate."""
    if _explained(problem, arm) >= WELL_PREDICTED:
        return Output(problem.best, arm)
    task = problem.task[problem.arm == arm].part(0)
    return blend(task, [fit_constant(task), boost(task, depth=1), boost(task, depth=3)])

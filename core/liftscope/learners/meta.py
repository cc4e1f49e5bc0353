"""The S-, T-, X-, R- and DR-learners. Each gives a model of every treated arm's effect against control."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from liftscope.learners.bases import Base
from liftscope.learners.models import Batch, Contrast, Model, PerArm, predict_fold
from liftscope.learners.nuisance import Nuisance
from liftscope.learners.outcomes import factual, fit_all_arms, fit_each_arm
from liftscope.learners.parallel import each, together
from liftscope.learners.task import Task


def fit_s_learner(task: Task, arm: np.ndarray, nuisance: Nuisance, base: Base) -> Model:
    """One model of the outcome on the features and the arm."""
    return Contrast(fit_all_arms(task, arm, base.fit, interactions=base.linear))


def fit_t_learner(task: Task, arm: np.ndarray, nuisance: Nuisance, base: Base) -> Model:
    """One outcome model for each arm; the effect is their difference."""
    return Contrast(fit_each_arm(task, arm, base.fit))


@dataclass(frozen=True, eq=False)
class Crossed:
    """The X-learner's two models of one effect, weighted by the propensity."""

    on_controls: Model
    on_treated: Model
    propensity: Model

    def predict(self, batch: Batch) -> np.ndarray:
        chance = batch.of(self.propensity)
        return chance * batch.of(self.on_controls) + (1 - chance) * batch.of(self.on_treated)


def fit_x_learner(task: Task, arm: np.ndarray, nuisance: Nuisance, base: Base) -> Model:
    """Impute each row's effect from the other arm's outcome model, and model those."""
    outcomes = fit_each_arm(task.part(0.5), arm, base.fit).models

    def side(own: int, other: int, sign: int) -> Model:
        rows = task[arm == own].part(0.25 / (len(outcomes) - 1))
        # Each fold imputes with its own first stage, which has not seen the held-out outcomes.
        imputed = np.hstack([predict_fold(outcomes[other], rows.x, k) for k in range(task.folds.count)])
        return base.fit(replace(rows, y=sign * (rows.y[:, None] - imputed), binary=False))

    def effect(index: int) -> Model:
        sides = together(lambda: side(0, index, -1), lambda: side(index, 0, 1))
        return Crossed(sides[0], sides[1], nuisance.propensity_models[index - 1])

    return PerArm(tuple(map(effect, range(1, len(outcomes)))))


def against_control(arm: np.ndarray, propensities: np.ndarray, index: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of one arm and of control, and their chance of the arm as between those two."""
    rows = np.flatnonzero((arm == 0) | (arm == index))
    return rows, propensities[rows, index] / (propensities[rows, index] + propensities[rows, 0])


def residual_task(
    task: Task, arm: np.ndarray, outcomes: np.ndarray, propensities: np.ndarray, index: int
) -> Task:
    """The weighted regression whose squared error is the R-loss of one arm against control."""
    rows, chance = against_control(arm, propensities, index)
    expected = chance * outcomes[rows, index] + (1 - chance) * outcomes[rows, 0]
    surprise = (arm[rows] == index) - chance
    surprise = np.copysign(np.maximum(np.abs(surprise), 1e-6), surprise)
    pair = task[rows]
    return replace(pair, y=(pair.y - expected) / surprise, weight=surprise**2, binary=False)


def _for_each_effect(task: Task, arm: np.ndarray, fit: Callable[[Task, int], Model]) -> Model:
    effects = int(arm.max())
    return PerArm(tuple(each(lambda index: fit(task.part(1 / effects), index), range(1, effects + 1))))


def fit_r_learner(task: Task, arm: np.ndarray, nuisance: Nuisance, base: Base) -> Model:
    """Regress the outcome's surprise on the treatment's."""

    def fit(part: Task, index: int) -> Model:
        return base.fit(residual_task(part, arm, nuisance.outcomes, nuisance.propensities, index))

    return _for_each_effect(task, arm, fit)


def fit_dr_learner(task: Task, arm: np.ndarray, nuisance: Nuisance, base: Base) -> Model:
    """Regress the doubly robust score on the features, trusting a row as far as the arms overlap there."""
    outcomes, chances = nuisance.outcomes, nuisance.propensities
    # The floor bounds what one unlikely row can do; the weights keep its region from counting for much.
    floor = np.bincount(arm)[arm] / len(arm) / 20
    correction = (task.y - factual(outcomes, arm)) / np.maximum(factual(chances, arm), floor)

    def fit(part: Task, index: int) -> Model:
        score = outcomes[:, index] - outcomes[:, 0] + correction * ((arm == index) * 1.0 - (arm == 0))
        overlap = 1 / (1 / chances[:, index] + 1 / chances[:, 0])
        return base.fit(replace(part, y=score, weight=overlap, binary=False))

    return _for_each_effect(task, arm, fit)


META_LEARNERS = {
    "s": fit_s_learner,
    "t": fit_t_learner,
    "x": fit_x_learner,
    "r": fit_r_learner,
    "dr": fit_dr_learner,
}

"""Models of each arm's outcome: one for all arms, one an arm, or a blend of several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from liftscope.regressors.blend import Blend, blend_weights, make_blend
from liftscope.regressors.models import Batch, HeldOut, Model, PerArm
from liftscope.regressors.parallel import parallel_map
from liftscope.regressors.task import Learner, Task


def _with_arm(x: np.ndarray, arm: np.ndarray, arms: int, interactions: bool) -> np.ndarray:
    indicators = [(arm == index)[:, None] for index in range(1, arms)]
    if arms > 2 and not interactions:
        indicators.append((arm > 0)[:, None])  # lets trees share what the treated arms have in common
    products = [x * indicator for indicator in indicators] if interactions else []
    return np.hstack([x, *indicators, *products], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class AllArms:
    """One model of the features and arm indicators, evaluated at every arm."""

    model: Model
    arms: int
    interactions: bool

    def predict(self, batch: Batch) -> np.ndarray:
        tables = (
            _with_arm(batch.x, np.full(len(batch.x), arm), self.arms, self.interactions)
            for arm in range(self.arms)
        )
        return np.hstack([Batch(x, batch.fold).of(self.model) for x in tables])


def fit_all_arms(task: Task, arm: np.ndarray, learner: Learner, *, interactions: bool = False) -> Model:
    arms = int(arm.max()) + 1
    return AllArms(learner(replace(task, x=_with_arm(task.x, arm, arms, interactions))), arms, interactions)


def fit_each_arm(task: Task, arm: np.ndarray, learner: Learner) -> PerArm:
    arms = int(arm.max()) + 1
    return PerArm(tuple(parallel_map(lambda index: learner(task[arm == index].part(1 / arms)), range(arms))))


def factual(outcomes: np.ndarray, arm: np.ndarray) -> np.ndarray:
    """Each row's prediction for the arm that it got."""
    return outcomes[np.arange(len(arm)), arm]


def blend_outcomes(task: Task, arm: np.ndarray, members: Sequence[Model], held_out: HeldOut) -> Blend:
    """Stack outcome models on their held-out factual error."""
    predictions = np.column_stack([factual(held_out(member), arm) for member in members])
    return make_blend(members, blend_weights(task, predictions))

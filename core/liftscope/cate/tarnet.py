"""TARNets for one study: every fold and every penalty at once."""

from collections.abc import Sequence

import numpy as np

from liftscope.nuisance.fit import Nuisances
from liftscope.nuisance.outcomes import blend_outcomes
from liftscope.regressors.links import to_score
from liftscope.regressors.models import Model
from liftscope.regressors.network import TarnetModel, fit_inputs, initial_weights, select
from liftscope.regressors.network_training import Schedule, TrainingSet, default_penalty, train
from liftscope.regressors.task import Task


def fit_tarnets(
    task: Task,
    arm: np.ndarray,
    *,
    alpha: float = 0.0,
    strengths: Sequence[float] = (1.0, 3.0),
    steps: int | None = None,
    ramps: int | None = None,
    arm_weighting: float = 1.0,
    explained: float = 0.0,
) -> list[TarnetModel]:
    """A cross-fitted network for each strength of penalty.

    By default, training is longer for more rows and where the outcome's R squared, `explained`, is high.
    """
    rows, folds = len(arm), task.folds.count
    inputs = fit_inputs(task.x, (8 if rows > 3_000 else 0) if ramps is None else ramps)
    pools = [task.folds.training(fold) for fold in range(folds)]
    centres = to_score(task.means(), task.link)
    scales = np.array([1.0 if task.binary else task.y[pool].std() or 1.0 for pool in pools])
    data = TrainingSet(
        inputs=inputs(task.x),
        columns=inputs.columns,
        arm=arm,
        y=task.y,
        weight=task.weight,
        binary=task.binary,
        pools=pools * len(strengths),
        centres=np.tile(centres, len(strengths)),
        scales=np.tile(scales, len(strengths)),
    )
    # Kish's effective sample size: weighting up a small arm calls for a larger penalty.
    counts = np.bincount(arm)
    row_weights = counts ** -float(arm_weighting)
    effective = (counts @ row_weights) ** 2 / (counts @ row_weights**2)
    schedule = Schedule(
        penalties=np.repeat(strengths, folds) * default_penalty(effective),
        steps=steps or int(np.clip(rows / 3, 1_000 if explained > 0.8 else 500, 1_200)),
        batch=128 if rows < 3_000 else 256,
        alpha=alpha,
        arm_weighting=arm_weighting,
    )
    start = initial_weights(len(data.pools), len(inputs.columns), int(arm.max()) + 1, task.seed)
    weights = train(start, data, schedule, task.seed, task.track)
    return [
        TarnetModel(inputs, select(weights, slice(first, first + folds)), centres, scales, task.link)
        for first in range(0, len(data.pools), folds)
    ]


def fit_tarnet(task: Task, nuisances: Nuisances, alpha: float) -> Model:
    """Each arm's outcome as mu_a(x) = h_a(phi(x)): a shared representation and a head for each arm, so that
    the CATE is h_a(phi(x)) - h_0(phi(x)) (Shalit, Johansson and Sontag 2017). `alpha` weighs the Wasserstein
    distance between the arms' representations.
    """
    arm = nuisances.study.arm
    networks = fit_tarnets(task, arm, alpha=alpha, explained=nuisances.explained)
    return blend_outcomes(task, arm, networks, nuisances.held_out)

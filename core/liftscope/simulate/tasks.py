"""The families of related tasks on which Aloui, Dong, Le and Tarokh (2023) tested transfer.

Task 0 of each is the target. A family is a function of the task, the number of rows and a seed.
"""

import numpy as np
import pandas as pd

from liftscope.simulate.simulated import Simulated, assemble, numbered, under

HEAT_RATES = np.linspace(0.5, 2, 20)
# Mass and drag. The eleventh has the first one's ratio, and so is a copy of the target.
BODIES = (
    *((5, 1), (5, 5), (5, 10), (5, 20), (10, 5), (10, 10), (10, 20)),
    *((20, 5), (20, 10), (20, 20), (50, 10), (50, 20)),
)
COPY_OF_TARGET = 10
IHDP_TASKS = 10
RKHS_TASKS = 100
# The paper gives no bandwidth. The kernels' centres are about 16 from the rows, so 1 would give only zeros.
RKHS_BANDWIDTH = 8.0


def heat(task: int, rows: int, seed: int = 0) -> Simulated:
    """A body cools at the task's rate, with or without a change of surroundings. There is no noise."""
    assigned, time = _draw_times(np.random.default_rng([seed, task, 1]), rows, control=2, treated=5)
    left = np.exp(-HEAT_RATES[task] * time)
    return _noiseless(time[:, None], assigned, np.column_stack([left, np.maximum((95 * left - 20) / 75, 0)]))


def movement(task: int, rows: int, seed: int = 0) -> Simulated:
    """A body falls through air, with the task's mass and drag if treated. There is no noise."""
    assigned, time = _draw_times(np.random.default_rng([seed, task, 2]), rows, control=5, treated=2)
    mass, drag = BODIES[task]
    rates = np.array([1, drag / mass])
    return _noiseless(time[:, None], assigned, 10 / rates * (1 - np.exp(-rates * time[:, None])))


def ihdp(task: int, features: pd.DataFrame, assigned: np.ndarray, seed: int = 0) -> Simulated:
    """Outcomes for the given people. Tasks are related by sharing the draws behind their weights."""
    chances = (0.6 + 0.01 * task, 0.1 - 0.01 * task, 0.1, 0.1)
    weights = np.searchsorted(np.cumsum(chances), np.random.default_rng(seed).random(features.shape[1])) / 10
    score = (features.to_numpy() + 0.5) @ weights
    means = np.column_stack([np.exp(score), score - 4 - 0.1 * task])
    observed = under(assigned, means) + np.random.default_rng([seed, task, 3]).standard_normal(len(score))
    return assemble(features, assigned, means, observed, randomized=False)


def rkhs(task: int, rows: int, seed: int = 0) -> Simulated:
    """Each arm's outcome is a sum of Gaussian kernels, without noise. The arms barely overlap."""
    rng = np.random.default_rng([seed, task, 4])
    middles = rng.normal([[-1], [1]], size=(2, 4))
    centres = [
        rng.normal(rng.normal(place, size=4), size=(rng.poisson(rng.integers(10, 101)), 4))
        for place in (7, 9)
    ]
    assigned = np.arange(rows) % 2
    x = rng.normal(middles[assigned])
    gaps = [((x[:, None] - bumps) ** 2).sum(axis=2) for bumps in centres]
    means = np.column_stack([np.exp(-gap / (2 * RKHS_BANDWIDTH**2)).sum(axis=1) for gap in gaps])
    return _noiseless(x, assigned, means)


def flipped(study: Simulated, chance: float, seed: int = 0) -> pd.DataFrame:
    """A two-arm study's table, with each row's arm flipped with probability `chance`."""
    name = study.roles["treatment"]
    codes, arms = pd.factorize(study.table[name])
    flips = np.random.default_rng([seed, 5]).random(len(codes)) < chance
    return study.table.assign(**{name: arms.take(codes ^ flips)})


def _draw_times(
    rng: np.random.Generator, rows: int, *, control: int, treated: int
) -> tuple[np.ndarray, np.ndarray]:
    assigned = np.arange(rows) % 2
    return assigned, rng.chisquare(np.where(assigned, treated, control))


def _noiseless(x: np.ndarray, assigned: np.ndarray, means: np.ndarray) -> Simulated:
    return assemble(numbered(x), assigned, means, under(assigned, means), randomized=False)

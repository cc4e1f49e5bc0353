"""Each family as a target, its sources, and rows on which to measure error."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from liftscope.simulate import Simulated, market, markets, tasks

TEST_ROWS = 3000


@dataclass(frozen=True)
class Draw:
    sources: dict[str, pd.DataFrame]
    whole: Simulated  # the target; the small ones are slices of it
    test: Simulated

    def error(self, effects: np.ndarray) -> float:
        """Root PEHE."""
        return float(np.sqrt(np.mean((effects - self.test.effects.to_numpy()) ** 2)))


@dataclass(frozen=True)
class Family:
    draw: Callable[[int], Draw]
    sizes: tuple[int, ...]  # of the small target
    pilots: int  # small targets of each size, for each seed
    paper: tuple[float, float] | None = None  # PEHE, squared: alone on every row, and with transfer


def _part(study: Simulated, rows: slice | np.ndarray) -> Simulated:
    return Simulated(study.table.iloc[rows], study.roles, study.effects.iloc[rows])


def _tasks(task: Callable[[int, int, int], Simulated], numbers: list[int], rows: int, seed: int) -> Draw:
    target = task(0, rows + TEST_ROWS, seed)
    sources = {f"task {number}": task(number, rows, seed).table for number in numbers}
    return Draw(sources, _part(target, slice(rows)), _part(target, slice(rows, None)))


def ihdp_people(data: Path) -> tuple[pd.DataFrame, np.ndarray]:
    file = pd.read_csv(data / "ihdp" / "ihdp_npci_1.csv", header=None)
    features = file.iloc[:, 5:].set_axis([f"x{j}" for j in range(1, 26)], axis=1)
    return features.assign(x14=features.x14 - 1), file[0].to_numpy()  # the file codes x14 as 1 and 2


def _ihdp(data: Path, seed: int) -> Draw:
    """There are only 747 people, so error is measured on them all, as in the paper."""
    studies = [tasks.ihdp(number, *ihdp_people(data), seed) for number in range(tasks.IHDP_TASKS)]
    target = _part(studies[0], np.random.default_rng(seed).permutation(len(studies[0].table)))
    return Draw({f"task {number}": one.table for number, one in enumerate(studies) if number}, target, target)


def _markets(seed: int, **options: Any) -> Draw:
    drawn = markets(seed=seed, **options)
    whole = market(4000, world=seed, binary=bool(options.get("binary")))
    return Draw({name: one.table for name, one in drawn.sources.items()}, whole, drawn.unseen)


def families(data: Path) -> dict[str, Family]:
    """The first size of each of the paper's families is the paper's."""
    bodies = list(range(1, len(tasks.BODIES)))
    without_copy = [number for number in bodies if number != tasks.COPY_OF_TARGET]
    heat = partial(_tasks, tasks.heat, list(range(1, len(tasks.HEAT_RATES))), 4000)
    rkhs = partial(_tasks, tasks.rkhs, list(range(1, tasks.RKHS_TASKS)), 2000)

    def with_sources(*distances: float, **options: Any) -> Family:
        return Family(partial(_markets, distances=distances, **options), (200,), 2)

    return {
        "heat": Family(heat, (500, 80), 1, (1.4e-5, 4.2e-6)),
        "movement": Family(partial(_tasks, tasks.movement, bodies, 4000), (750, 80), 1, (0.025, 0.011)),
        "movement-no-copy": Family(
            partial(_tasks, tasks.movement, without_copy, 4000), (750,), 1, (0.025, 0.011)
        ),
        "ihdp": Family(partial(_ihdp, data), (150,), 2, (0.97, 0.65)),
        "rkhs": Family(rkhs, (50,), 2, (0.96, 0.46)),
        "markets": Family(_markets, (200, 80), 3),
        "nearest-0.3": with_sources(0.3, 0.5, 0.7, 1.0),
        "nearest-0.7": with_sources(0.7, 0.9, 1.0),
        "other-baselines": with_sources(0.1, 0.5, 1.0, baseline_distance=1.0),
        "unrelated": with_sources(1.0, 1.0, 1.0, baseline_distance=1.0),
        "misleading": with_sources(1.3, 1.6, 2.0),
        "yes-no": Family(partial(_markets, binary=True), (200,), 2),
        "yes-no-misleading": with_sources(1.3, 1.6, 2.0, binary=True),
    }

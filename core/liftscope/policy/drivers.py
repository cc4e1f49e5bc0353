"""Feature importance for the CATE: Sobol indices overall, and Shapley values for one row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from liftscope.inference.heterogeneity import LEVEL
from liftscope.inference.ranking import FOLD_DEPENDENCE
from liftscope.policy.segments import calibration_z
from liftscope.regressors.models import HeldOut
from liftscope.regressors.parallel import parallel_map
from liftscope.result import Result
from liftscope.study.sampling import subsample, table_of

SCREEN_CELLS = 20_000  # rows times columns, to rank all the columns
MEASURE_ROWS = 30_000
MOST_DRIVERS = 6  # for each arm
SMALLEST_SHARE = 0.02  # of the model's variation; a column that does less is not named
PERSON_CELLS = 10_000


@dataclass(frozen=True, kw_only=True)
class Driver:
    column: str
    size: float  # the standard deviation of predicted effects that is due to it, in the outcome's units
    share: float  # of the variation due to all the columns
    confirmed: bool  # its contribution passes a calibration test on held-out outcomes
    barred: bool


@dataclass(frozen=True, eq=False)
class Explanation:
    """One person's held-out effect: `typical` and the moves add up to it."""

    effect: float
    typical: float  # the model's mean over other people
    supported: bool
    moves: pd.DataFrame  # column, value, move; the largest first


def _permutation_effect(result: Result, drawn: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function from slots to the change in the drawn rows' held-out effects when those are permuted."""
    rows, predictor = result.with_rows("Finding the drivers"), result.predictor
    x, folds = predictor.encoding(table_of(rows.study, drawn)), rows.folds[drawn]
    donors = np.random.default_rng(result.settings.seed).permutation(len(x))

    def held_out(matrix: np.ndarray) -> np.ndarray:
        return np.clip(HeldOut(matrix, folds)(predictor.model), -predictor.limit, predictor.limit)

    own = held_out(x)

    def change(slots: np.ndarray) -> np.ndarray:
        shuffled = x.copy()
        shuffled[:, slots] = x[:, slots][donors]
        return own - held_out(shuffled)

    return change


def find_drivers(result: Result) -> tuple[tuple[Driver, ...], ...]:
    """Each treated arm's features by total Sobol variance, E[(tau(x) - tau(x with j permuted))^2] / 2 (Jansen
    1999), largest first. An arm with no evidence of heterogeneity has none.
    """
    varies = np.array([found.heterogeneity.varies for found in result.findings])
    if not varies.any():
        return ((),) * len(varies)
    rows, seed = result.with_rows("Finding the drivers"), result.settings.seed
    slots = result.predictor.encoding.feature_slots
    comparable, names = rows.comparable, list(slots)
    screen = _permutation_effect(result, subsample(max(SCREEN_CELLS // len(slots), 300), comparable, seed))
    variances = np.array(parallel_map(lambda one: np.mean(screen(one) ** 2, axis=0) / 2, slots.values()))
    shares = variances / np.maximum(variances.sum(axis=0), 1e-300)
    named = (shares >= np.maximum(np.sort(shares, axis=0)[-MOST_DRIVERS:][0], SMALLEST_SHARE)) & varies

    drawn = subsample(MEASURE_ROWS, comparable, seed)
    shuffle, wanted = _permutation_effect(result, drawn), np.flatnonzero(named.any(axis=1))
    changes = dict(zip(wanted, parallel_map(lambda at: shuffle(slots[names[at]]), wanted), strict=True))
    cluster = None if rows.study.cluster is None else rows.study.cluster[drawn]

    def of_arm(arm: int) -> tuple[Driver, ...]:
        treatment, outcome = (one[drawn] for one in rows.comparisons[arm].residuals())
        needed = -special.ndtri(LEVEL) * FOLD_DEPENDENCE
        return tuple(
            Driver(
                column=names[at],
                size=float(np.sqrt(variances[at, arm])),
                share=float(shares[at, arm]),
                confirmed=bool(calibration_z(changes[at][:, arm], treatment, outcome, cluster) > needed),
                barred=names[at] in result.design.roles.barred,
            )
            for at in np.argsort(-shares[:, arm], kind="stable")
            if named[at, arm]
        )

    return tuple(map(of_arm, range(len(varies))))


def explain(result: Result, row: int, index: int) -> Explanation:
    """Shapley values of one studied row's effect, by permutation sampling (Štrumbelj and Kononenko 2014).

    `row` is the row's position in the study, and `index` the arm's in the design.
    """
    rows, predictor = result.with_rows("One person's effect"), result.predictor
    slots, seed = predictor.encoding.feature_slots, result.settings.seed
    others = subsample(max(PERSON_CELLS // len(slots), 32), np.arange(len(rows.effects)), seed)
    table = table_of(rows.study, np.append(row, others))
    x = predictor.encoding(table)
    turn = np.random.default_rng(seed).permuted(np.tile(np.arange(len(slots)), (len(others), 1)), axis=1)
    slot_turn = turn[:, [list(slots).index(slot.feature.name) for slot in predictor.encoding.slots]]
    paths = np.where(slot_turn[:, None] < np.arange(len(slots) + 1)[:, None], x[0], x[1:, None])
    effects = predictor.on_fold(paths.reshape(-1, x.shape[1]), int(rows.folds.of_row[row]))
    effects = effects[:, index - 1].reshape(len(others), -1)
    values = pd.Series([table.iloc[0].get(name) for name in slots], dtype=object)
    shapley = np.take_along_axis(np.diff(effects), turn, axis=1).mean(axis=0)
    moves = pd.DataFrame({"column": list(slots), "value": values, "move": shapley})
    return Explanation(
        effect=float(effects[0, -1]),
        typical=float(effects[:, 0].mean()),
        supported=bool(rows.comparisons[index - 1].supported[row]),
        moves=moves.sort_values("move", key=np.abs, ascending=False, ignore_index=True),
    )

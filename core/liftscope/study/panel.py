"""A table with a row for each unit and period, as a matrix of outcomes and a table of units."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from liftscope.errors import InputError, Question
from liftscope.io.columns import type_table
from liftscope.io.labels import label_finder
from liftscope.io.names import quoted_list
from liftscope.io.provenance import without_record
from liftscope.spec import Label, Roles
from liftscope.study.arms import read_arms
from liftscope.study.bands import spell
from liftscope.study.calendar import dates_in, day_of
from liftscope.study.id_matching import id_codes
from liftscope.study.outcome import read_outcome
from liftscope.study.periods import place_of, read_periods
from liftscope.study.windows import DATED_ARMS, is_dated_treatment

MOST_CELLS = 50_000_000
FEWEST_CONTROLS = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel:
    """The arrays have a line for each unit, in the order of `units`."""

    units: pd.DataFrame  # each one's first row, with its arm and its change as the treatment and the outcome
    excluded: dict[str, np.ndarray]  # the units without such a change, by reason
    outcomes: np.ndarray  # (units, periods); NaN where unknown, and once a treatment has stopped
    first: np.ndarray  # the first treated period; the number of periods if there is none
    arms: tuple[Label, ...]  # control first
    arm: np.ndarray  # that it got from then
    exposure: np.ndarray  # the treated periods in its change
    success: Label
    notes: tuple[str, ...]


def read_panel(table: pd.DataFrame, roles: Roles) -> Panel:
    if roles.id is None:
        raise Question(f"Choose the id: the column that names what is followed over '{roles.time}'.", "id")
    if roles.shares is not None or roles.propensity is not None:
        raise InputError("A before-and-after comparison takes no planned split and no known chances.")
    unit = id_codes(table[roles.id], table[roles.id].iloc[:0])[0]
    period, periods = read_periods(table, roles.time, unit)
    y, success = read_outcome(type_table(table[[roles.outcome]], by_name=False)[roles.outcome], roles)
    arms, arm, partly = _arms(table, roles, period, periods)
    y = np.where(partly, np.nan, y)
    rows = np.flatnonzero((unit >= 0) & (period >= 0) & (arm >= 0))
    unit, period, y, arm, count = pd.factorize(unit[rows])[0], period[rows], y[rows], arm[rows], len(periods)
    _check_cells(unit, period, y, count, roles)
    outcomes, given = np.full((unit.max() + 1, count), np.nan), np.full((unit.max() + 1, count), -1, np.int8)
    outcomes[unit, period], given[unit, period] = y, arm
    seen = given >= 0
    if not ((given == 0).any(axis=1) & (given > 0).any(axis=1)).any():
        # The column names each unit's group, and not when it was treated.
        began, partly = _common_start(periods, roles)
        outcomes[:, began : began + partly] = np.nan
        given[:, :began] = np.where(seen[:, :began], 0, -1)

    first = np.where((given > 0).any(axis=1), np.argmax(given > 0, axis=1), count)
    own = np.append(given, np.zeros((len(given), 1), np.int8), axis=1)[np.arange(len(given)), first]
    stopped = np.logical_or.accumulate(
        (np.arange(count) > first[:, None]) & seen & (given != own[:, None]), 1
    )
    outcomes[stopped] = np.nan
    change, exposure, is_control = _changes(outcomes, first, roles)

    order = np.lexsort((period, unit))
    units = without_record(table).iloc[rows[order[np.unique(unit[order], return_index=True)[1]]]]
    units[roles.treatment] = pd.Series(arms).array.take(np.where(is_control, 0, own))
    units[roles.outcome], units.attrs = change, {"reading": table.attrs.get("reading", {})}
    lacking = {
        "no period before their treatment": (first < count)
        & ~(seen & (np.arange(count) < first[:, None])).any(1),
        "no outcome both before and after": np.isnan(change),
    }
    starts = [spell(periods[at]) for at in np.unique(first[(first > 0) & (first < count)])]
    when = f"with the period {starts[0]}" if len(starts) == 1 else f"between {starts[0]} and {starts[-1]}"
    notes = [
        f"Each “{roles.id}” is compared with itself before the treatment, which began {when}, and with "
        f"those not yet treated. Effects are for one “{roles.time}”.",
        *[f"{stopped.any(axis=1).sum():,} stopped or changed it, and count only until then."]
        * bool(stopped.any()),
        *[f"Rows without an id, a period or an arm are left out: {len(table) - len(rows):,}."]
        * (len(rows) < len(table)),
    ]
    return Panel(
        units=units,
        excluded={reason: np.flatnonzero(found) for reason, found in lacking.items()},
        outcomes=outcomes,
        first=first,
        arms=arms,
        arm=own,
        exposure=exposure,
        success=success,
        notes=tuple(notes),
    )


def _arms(
    table: pd.DataFrame, roles: Roles, period: np.ndarray, periods: pd.Index
) -> tuple[tuple[Label, ...], np.ndarray, Any]:
    """The arms, each row's arm, and whether its treatment began within its period."""
    if not is_dated_treatment(table[roles.treatment], roles.control):
        return *read_arms(
            type_table(table[[roles.treatment]], labels={roles.treatment})[roles.treatment], roles
        ), False
    if periods.dtype.kind != "M":
        raise InputError(f"'{roles.treatment}' holds dates, so '{roles.time}' must too.")
    began, partly = place_of(dates_in(table, roles.treatment), periods)
    return DATED_ARMS, (began <= period) * 1, partly & (began == period)


def _common_start(periods: pd.Index, roles: Roles) -> tuple[int, bool]:
    if roles.start is None:
        if len(periods) == 2:
            return 1, False
        message = (
            f"'{roles.treatment}' never changes for any '{roles.id}'. Say in which '{roles.time}' it began."
        )
        raise Question(message, "start", {spell(one): spell(one) for one in periods[1:9]})
    if periods.dtype.kind == "M":
        start = day_of(roles.start, "start")
        place, partly = (one.item() for one in place_of(np.array([start]), periods))
        place, partly = (periods.get_loc(start), False) if start in periods else (place, partly)
    else:
        place, partly = label_finder(periods)(roles.start), False
    if not 0 < place < len(periods):
        raise InputError(
            f"The start must be one of the periods after the first: {quoted_list(map(spell, periods[1:]))}."
        )
    return place, partly


def _check_cells(unit: np.ndarray, period: np.ndarray, y: np.ndarray, count: int, roles: Roles) -> None:
    cells = (unit.max(initial=-1) + 1) * count
    if not len(unit) or cells > min(MOST_CELLS, 10 * len(unit)):
        raise InputError(
            f"Too few '{roles.id}' have a row for the same '{roles.time}', or together they make over "
            f"{MOST_CELLS:,} cells. Choose a coarser period, such as the month."
        )
    rows = pd.DataFrame({"cell": unit * np.int64(count) + period, "y": y}).drop_duplicates()
    if extra := int(rows["cell"].duplicated().sum()):
        raise InputError(
            f"In {extra:,} cases one '{roles.id}' has different values of '{roles.outcome}' for the same "
            f"'{roles.time}'. Keep one row for each, or filter to one product or channel."
        )


def _changes(
    outcomes: np.ndarray, first: np.ndarray, roles: Roles
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One outcome for each unit, for the learners: its mean change, less that of the controls.

    A control's is its change over the treated units' periods. Where few are never treated, the last to
    start serve as controls until they do.
    """
    end = int(np.sort(first)[-min(max(FEWEST_CONTROLS, len(first) // 10), len(first))])
    is_control, starts = first >= end, np.unique(first[(first > 0) & (first < end)])
    if not len(starts):
        raise InputError(
            f"A before-and-after comparison needs some '{roles.id}' that start the treatment after the first "
            f"'{roles.time}', and at least {FEWEST_CONTROLS}, or a tenth, that start later or never."
        )
    total, weight, exposure = np.zeros((3, len(first)))
    for start in starts:
        rows = is_control | (first == start)
        change = pd.DataFrame(
            outcomes[rows, start:end] - base_of(outcomes[rows], start, roles.pre_trend, end)
        )
        change -= change[is_control[rows]].mean()
        counts = change.count(axis=1).to_numpy()
        share = np.where(is_control[rows], counts[~is_control[rows]].sum() / (end - start), 1)
        total[rows] += share * change.sum(axis=1).to_numpy()
        weight[rows] += share * counts
        exposure[first == start] = counts[~is_control[rows]]
    return np.divide(total, weight, out=np.full(len(first), np.nan), where=weight > 0), exposure, is_control


def base_of(
    outcomes: np.ndarray, start: int, pre_trend: str | None, end: int, begin: int | None = None
) -> np.ndarray:
    """(units, periods from `begin` to `end`): the outcomes from which changes are counted.

    That is the last period before the start; if a gap then was "passing", the mean of the ones before it;
    and if it "continues", each unit's own straight line.
    """
    earlier, periods = outcomes[:, :start], np.arange(start if begin is None else begin, end)
    if pre_trend not in ("passing", "continues"):
        return np.broadcast_to(earlier[:, -1:], (len(outcomes), len(periods)))
    earlier = earlier[:, :-1] if pre_trend == "passing" else earlier
    known, values = ~np.isnan(earlier), np.nan_to_num(earlier)
    with np.errstate(divide="ignore", invalid="ignore"):
        level, middle = (
            one.sum(axis=1) / known.sum(axis=1) for one in (values, known * np.arange(known.shape[1]))
        )
        if pre_trend == "passing":
            return np.broadcast_to(level[:, None], (len(outcomes), len(periods)))
        centred = known * (np.arange(start) - middle[:, None])
        slope = (centred * values).sum(axis=1) / (centred**2).sum(axis=1)
    return level[:, None] + slope[:, None] * (periods - middle[:, None])

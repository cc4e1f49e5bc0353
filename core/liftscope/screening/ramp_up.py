"""A ramp-up: the share treated changes along a date, a serial id or the order of the rows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from liftscope.errors import DesignQuestion
from liftscope.reporting.numbers import percent
from liftscope.reporting.subject import quoted
from liftscope.screening.columns import match_rate
from liftscope.screening.evidence import Evidence
from liftscope.screening.questions import Contrast, contrast, question, then
from liftscope.study.encoding import is_quantity
from liftscope.study.sampling import subsample
from liftscope.study.strata import Strata
from liftscope.study.study import Study

STEP_Z = 3.8  # of the largest standardised CUSUM; chance passes it about once in a hundred tables
MOST_STEPS = 30
SCAN_ROWS = 50_000
ROWS_A_PERIOD, MOST_PERIODS = 60, 100
FEWEST_EXPECTED = 5  # rows of an arm on either side of a step


def with_periods(study: Study, evidence: Evidence) -> tuple[Study, Any]:
    """The study with a ramp-up's periods as strata, and the column that they run along; or as it was."""
    roles = study.design.roles
    if roles.ramp_up == "none" or roles.propensity is not None or roles.panel:
        return study, None
    rows = (
        np.arange(len(study.y)) if study.cluster is None else np.unique(study.cluster, return_index=True)[1]
    )
    scanned = subsample(SCAN_ROWS, np.sort(rows), 0)
    for name, values in _orders(study, evidence):
        key = _sort_key(values.take(scanned))
        order = np.argsort(key, kind="stable")
        if not (cuts := _steps(study.arm[scanned[order]], key[order])):
            continue
        dated = values.dtype.kind == "M"
        if _is_sorted(study, evidence, scanned[order], cuts, by_columns=not dated):
            continue
        settled = dated and _is_sharp(study.arm[scanned[order]] > 0, cuts) and _is_steady(key[order], cuts)
        if name in roles.features and not (settled or roles.ramp_up or roles.randomized):
            continue  # a confounder like any other
        along = "the order of the rows" if name is None else quoted(name)
        periods = _periods(study, _sort_key(values), np.sort(rows))
        strata = tuple(Strata(along, codes) for codes in periods)
        mended = replace(study, strata=(*strata, *study.strata), design=replace(study.design, period=along))
        if settled or roles.ramp_up == "periods":
            return mended, name
        if (both := contrast(study, mended)).matters:
            if name in roles.features and name not in roles.unconfirmed:
                return mended, name  # she has said that it came first
            raise _question(mended, periods[0], both, name)
    return study, None


def _question(study: Study, step: np.ndarray, both: Contrast, name: Any) -> DesignQuestion:
    design, shares = study.design, np.bincount(step, study.arm > 0) / np.bincount(step)
    message = (
        f"The share treated changes along {design.period}, between {percent(shares.min())} and "
        f"{percent(shares.max())}, and so does {quoted(design.roles.outcome)}. That happens when a test is "
        f"ramped up over time. Does {design.period} follow when people joined?"
    )
    answers = {
        "periods": then("Yes: compare people within periods", design, both.mended, both.arm),
        "none": then("No: ignore it", design, both.as_is, both.arm),
    }
    return question(message, "ramp_up", answers, [name] * (name is not None))


def _orders(study: Study, evidence: Evidence) -> Iterator[tuple[Any, pd.Series]]:
    """Dates, numbered periods, ids, then the rows' own order, whose name is None."""
    columns = evidence.columns
    dates = [name for name in columns.names if columns.table[name].dtype.kind == "M"]
    dates = [name for name in dates if not evidence.doubts([name])]
    roles = study.design.roles
    unused = (name for name in columns.discrete if name not in roles.features and not evidence.doubts([name]))
    weeks = [name for name in unused if roles.randomized and _numbers_periods(columns.sample[name])]
    for name in (*dates, *weeks, *columns.ids):
        if str(name) not in roles.measured("after") and columns.sample[name].notna().mean() > 0.9:
            yield name, columns.table[name].take(study.kept)
    yield None, pd.Series(study.kept)


def _numbers_periods(values: pd.Series) -> bool:
    """Weeks or waves have like numbers of rows, as the values of a count do not."""
    counts = values.value_counts()
    return (
        values.dtype.kind in "if" and 3 <= len(counts) <= len(values) / 20 and counts.max() < 2 * counts.min()
    )


def _sort_key(values: pd.Series) -> np.ndarray:
    """Text goes by its length first, so that C9 comes before C10. Blanks come last."""
    if is_quantity(values):
        numbers = (values - values.min()) / (pd.Timedelta(days=1) if values.dtype.kind == "M" else 1)
        return numbers.fillna(numbers.max()).to_numpy(float)
    text = values.astype("str").fillna("")
    return text.str.len().to_numpy(float) * len(text) + pd.factorize(text, sort=True)[0]


def _steps(arm: np.ndarray, key: np.ndarray) -> list[int]:
    """Where the arms' shares change, by binary segmentation (Scott and Knott 1974). Ties stay together."""
    cuts: list[int] = []
    waiting = [(0, len(arm))]
    while waiting and len(cuts) < MOST_STEPS:
        start, stop = waiting.pop(0)
        size, best = stop - start, (STEP_Z, 0)
        before = np.flatnonzero(np.diff(key[start:stop])) + 1
        for index in range(arm.max() + 1 if arm.max() > 1 else 1):
            counts = np.cumsum(arm[start:stop] == index)
            share = counts[-1] / size
            at = before[np.minimum(before, size - before) * min(share, 1 - share) >= FEWEST_EXPECTED]
            if len(at):
                z = np.abs(counts[at - 1] - at * share) / np.sqrt(share * (1 - share) * at * (1 - at / size))
                best = max(best, (z.max(), at[z.argmax()]))
        if best[1]:
            cuts.append(cut := start + int(best[1]))
            waiting += [(start, cut), (cut, stop)]
    return sorted(cuts)


def _periods(study: Study, key: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's step; and its part of that, which takes up what drift is left."""
    order = units[np.argsort(key[units], kind="stable")]
    edges = key[order[_steps(study.arm[order], key[order])]]
    parts = np.linspace(0, 1, min(len(key) // ROWS_A_PERIOD, MOST_PERIODS) + 1)[1:-1]
    finer = np.union1d(edges, np.quantile(key, parts, method="nearest"))
    return np.searchsorted(edges, key, "right"), pd.factorize(np.searchsorted(finer, key, "right"))[0]


def _is_sorted(
    study: Study, evidence: Evidence, rows: np.ndarray, cuts: list[int], *, by_columns: bool
) -> bool:
    """Whether this order of the rows comes from sorting them: by arm, by the outcome or by another column."""
    columns, roles, parts = evidence.columns, study.design.roles, np.split(study.arm[rows], cuts)
    expected = sum(len(part) * (1 - np.sum((np.bincount(part) / len(part)) ** 2)) for part in parts)
    overall = len(rows) * (1 - np.sum((np.bincount(study.arm[rows]) / len(rows)) ** 2))
    # Days that each had one arm leave nothing to compare; neither do blocks of rows.
    if np.count_nonzero(np.diff(study.arm[rows])) < max(expected / 2, overall / 8) + len(cuts):
        return True
    others = [
        name for name in columns.names if name not in columns.ids and columns.table[name].dtype.kind != "M"
    ]
    for name in (study.design.roles.outcome, *others * by_columns):
        values = columns.table[name].take(study.kept[rows])
        codes = pd.factorize(values, sort=is_quantity(values))[0]
        falls = np.count_nonzero(np.diff(codes) < 0), np.count_nonzero(np.diff(codes) > 0)
        by_chance = len(codes) * (1 - match_rate(codes)) / 2
        # A column that is simply left unused, such as the week, may be what the ramp-up runs along.
        explains = name in (roles.outcome, *roles.features) or str(name) in roles.measured("after")
        if by_chance > 10 and min(falls) < by_chance / 5 and (explains or evidence.doubts([name])):
            return True
    return False


def _is_sharp(treated: np.ndarray, cuts: list[int]) -> bool:
    """Whether steps describe the share better than a smooth curve does."""
    steps = sum(len(part) * part.var() for part in np.split(treated, cuts))
    place = np.linspace(-1, 1, len(treated))
    smooth = np.sum((treated - np.polyval(np.polyfit(place, treated, 3), place)) ** 2)
    return bool((smooth - steps) / treated.var() > 8 * len(cuts))


def _is_steady(days: np.ndarray, cuts: list[int]) -> bool:
    """Whether people arrive at a like rate in each step. A date that treatment moved bunches up."""
    edges = [0, *cuts, len(days) - 1]
    spans = np.array([days[stop] - days[start] for start, stop in pairwise(edges)])
    spans[-1] += np.diff(np.unique(days)).min()
    rates = np.diff(edges) / spans
    return bool(rates.max() < 1.35 * rates.min())

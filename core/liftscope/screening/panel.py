"""A panel: the same units, with a row for each period."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from liftscope.diagnostics.checks import Check
from liftscope.errors import Answer
from liftscope.reporting.subject import quoted
from liftscope.screening.columns import Columns, tied_pairs
from liftscope.screening.questions import contrast, question, roughly, then
from liftscope.study.strata import Strata
from liftscope.study.study import Study

FEWEST_UNITS = 4
FEWEST_EXPECTED = 15  # pairs of rows that chance would put in one cell
FIRST_LOOK = 1_000  # rows
LEVEL = 0.001
INSTEAD = "If they are the same, name the id and the period, for a before-and-after comparison."


def find_panel(columns: Columns, repeats: np.ndarray) -> tuple[Any, Any] | None:
    """The columns of the unit and the period: together they tell rows apart, as chance would not."""
    used = ~columns.sample.index.isin(repeats)
    rows, dated = used.sum(), {name: columns.sample[name].dtype.kind == "M" for name in columns.discrete}
    sizes = pd.Series({name: size for name, size in columns.discrete.items() if 1 < size < 0.999 * rows})
    names, size = list(sizes.index), sizes.to_numpy()
    codes = np.array([columns.sampled[name][used] + 1 for name in names])
    rates, is_date = (np.array([one[name] for name in names]) for one in (columns.match_rates, dated))
    for at in np.argsort(-size, kind="stable"):
        if size[at] < FEWEST_UNITS or is_date[at]:
            continue
        # Every period has many units, and most units have most periods.
        cells, expected = size[at] * size, tied_pairs(codes[at]) * rates
        fits = (
            (0.8 * rows <= cells)
            & (cells <= 4 * len(columns))
            & ((size <= size[at]) | (is_date & (size <= rows / 2)))
        )
        periods = np.flatnonzero(fits & (expected >= FEWEST_EXPECTED))
        if not len(periods):
            continue
        # A first look, at every column at once: rows of one unit that are near in the sample.
        order = np.argsort(codes[at], kind="stable")[:FIRST_LOOK]
        units, seen = codes[at, order], codes[np.ix_(periods, order)]
        same = [(gap, units[gap:] == units[:-gap]) for gap in (1, 2, 3)]
        met = sum(((seen[:, gap:] == seen[:, :-gap]) & pairs).sum(axis=1) for gap, pairs in same)
        for period in periods[met <= 0.1 * rates[periods] * sum(pairs.sum() for _, pairs in same)]:
            if tied_pairs(codes[at] * np.int64(size[period] + 1) + codes[period]) <= 0.05 * expected[period]:
                return names[at], names[period]
    return None


def as_panel(found: tuple[Any, Any]) -> dict[str, Any]:
    """The roles for a before-and-after comparison."""
    return {"id": found[0], "time": found[1], "panel": None}


def ask_panel(study: Study, columns: Columns, found: tuple[Any, Any] | None) -> Iterator[Check]:
    if found is None:
        return
    design, (unit, period) = (
        study.design,
        (pd.factorize(columns.codes(name)[study.kept])[0] for name in found),
    )
    switches = np.mean(pd.Series(study.arm).groupby(unit).nunique() > 1) > 0.05
    dated = columns.table[found[1]].dtype.kind == "M"
    shares_move = _differ((study.arm > 0) * 1.0, period, np.ones(len(period)))
    if switches and not (dated or shares_move):
        return  # seats in a team, with people assigned one by one
    if not (switches or _gap_moves(study, unit, period) or (dated and not design.roles.randomized)):
        return  # each unit kept its arm throughout, so it is the cluster
    seen = (
        f"Each {quoted(found[0])} has a row for each {quoted(found[1])}, as when the same units are followed "
        "over time."
    )
    both = contrast(
        study, replace(study, cluster=unit, strata=(Strata(found[0], unit), Strata(found[1], period)))
    )
    if design.roles.randomized and switches and not (shares_move or both.matters):
        return  # each row was drawn by lot
    if design.roles.panel is None:
        hint = f" Comparing each with itself, {roughly(design, both.mended, both.arm)}." * bool(switches)
        answers = {
            "same": Answer("Yes", f"Then each is compared before and after.{hint}", as_panel(found)),
            "separate": then("No: treat each row as someone else", design, both.as_is, both.arm),
        }
        message = (
            f"{seen} Comparing rows would mix up the effect with which units were treated, and when. Are "
            "they the same units?"
        )
        raise question(message, "panel", answers, found)
    yield Check("panel", "problem", f"{seen} The rows were compared as if they were not.", None, INSTEAD)


def _gap_moves(study: Study, unit: np.ndarray, period: np.ndarray) -> bool:
    """Whether the gap between the arms differs by period, as it does if some came before the treatment."""
    treated, change = study.arm > 0, study.y
    for codes in (unit, period):
        change = change - (np.bincount(codes, change) / np.bincount(codes))[codes]
    return _differ(change, period, treated - treated.mean())


def _differ(values: np.ndarray, period: np.ndarray, weights: np.ndarray) -> bool:
    """A chi-squared test that the weighted sums of the centred values are zero in every period."""
    terms = weights * (values - values.mean())
    statistic = np.sum(np.bincount(period, terms) ** 2 / np.bincount(period)) / (np.mean(terms**2) or 1)
    return bool(special.chdtrc(period.max() + 1, statistic * period.max() / (period.max() + 1)) < LEVEL)

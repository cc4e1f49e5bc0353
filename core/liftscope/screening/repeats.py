"""Rows that are copies of other rows, as a join that went wrong leaves them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from liftscope.diagnostics.checks import Check
from liftscope.reporting.numbers import count
from liftscope.screening.columns import Columns, tied_pairs
from liftscope.screening.questions import contrast, kept_because, question, then
from liftscope.study.study import REPEAT, Study, make_study

FEWEST = 10
EXCESS = 0.7  # of the identical pairs; the rest could be chance
MANY = 0.1  # of the rows
FEWEST_SHARED, MOST_TRIED, LEAST_LIFT = 3, 30, 0.25
NONE = np.empty(0, dtype=np.int64)


def find_repeats(columns: Columns) -> np.ndarray:
    """The positions of rows that copy an earlier one."""
    return _beyond_chance(columns, _shareable(columns))


def find_fan_out(columns: Columns) -> np.ndarray:
    """The same where a join added columns of its own, such as a row for each of a person's orders."""
    table, roles = columns.table, columns.roles
    others = [
        name for name in _shareable(columns) if name in columns.names and columns.match_rates[name] < 0.9
    ]
    if len(others) <= FEWEST_SHARED or columns.match_rates[roles.outcome] > 0.9:
        return NONE
    names, others = [roles.treatment, roles.outcome, others[0]], others[1:MOST_TRIED]
    keys = _row_hashes(table, names)
    while others and (again := np.flatnonzero(pd.Series(keys).duplicated())).size > MANY * len(table):
        # Add the column in which rows with one key agree most, beyond chance.
        codes, again = pd.factorize(keys)[0], again[:: len(again) // 1_000 + 1]
        pairs = np.append(again, np.unique(codes, return_index=True)[1][codes[again]])
        values = (pd.factorize(table[name].take(pairs))[0].reshape(2, -1) for name in others)
        rates = np.array([columns.match_rates[name] for name in others])
        lifts = (np.array([np.mean(one == other) for one, other in values]) - rates) / (1 - rates)
        if lifts.max() < LEAST_LIFT:
            return _beyond_chance(columns, names) if len(names) >= 2 + FEWEST_SHARED else NONE
        names.append(others.pop(int(lifts.argmax())))
        keys = keys + _row_hashes(table, names[-1:])
    return NONE


def _shareable(columns: Columns) -> list[Any]:
    """The columns that copies would share, those with most values first. A row number or a time of loading
    may have been added after the copying.
    """
    unique = (name for name, values in columns.discrete.items() if values > 0.99 * len(columns.sample))
    numbers = [name for name in unique if columns.codes(name).max() + 1 > 0.99 * len(columns)]
    return sorted(
        (name for name in columns.table if name not in numbers), key=columns.match_rates.__getitem__
    )


def _beyond_chance(columns: Columns, names: list[Any]) -> np.ndarray:
    """The rows that repeat an earlier one in these columns, if there are more than their spread explains.

    By chance, rows that agree in all columns but one agree in that one only as often as any two rows do.
    """
    table, roles, rows = columns.table, columns.roles, np.flatnonzero(columns.arm >= 0)
    if np.count_nonzero(pd.Series(_row_hashes(table, names[:3])[rows]).duplicated()) < FEWEST:
        return NONE
    keys = _row_hashes(table, names)[rows]
    repeats = rows[pd.Series(keys).duplicated()]
    if len(repeats) < FEWEST:
        return NONE
    counts = np.bincount(pd.factorize(keys)[0])
    # A few cells with round counts are a table that was written out from its totals.
    if len(counts) >= max(FEWEST, len(rows) / 20) and np.gcd.reduce(counts) > 1:
        return rows[pd.Series(keys).groupby(keys).cumcount().to_numpy() % np.gcd.reduce(counts) > 0]
    identical, tested = tied_pairs(keys), 0
    for name in dict.fromkeys([roles.treatment, roles.outcome, *names]):
        if (rate := columns.match_rates[name]) < 0.9:
            by_chance = rate * tied_pairs(keys - _row_hashes(table, [name])[rows])
            if identical - by_chance < EXCESS * (1 - rate) * identical:
                return NONE
            tested += 1
    return repeats if tested else NONE


def _row_hashes(table: pd.DataFrame, names: list[str]) -> np.ndarray:
    """A sum with a term for each column, so that one column can be taken out again."""
    total = np.zeros(len(table), dtype=np.uint64)
    for name in names:
        own = pd.util.hash_pandas_object(table[name], index=False).to_numpy()
        total += pd.util.hash_array(own + np.uint64(table.columns.get_loc(name)))
    return total


def ask_repeats(study: Study, table: pd.DataFrame, repeats: np.ndarray) -> Iterator[Check]:
    design, answer = study.design, study.design.roles.repeated_rows
    if not len(repeats) or answer == "once":
        return
    seen = (
        f"{count(len(repeats))} of the {count(len(table))} rows repeat other rows, which is "
        "more than chance explains."
    )
    # Whoever names a cluster may know that people have several rows.
    clustered = design.roles.cluster is not None and "cluster" not in design.roles.suggested
    if answer is None:
        found = contrast(study, make_study(table, design.roles, study.excluded | {REPEAT: repeats}))
        if found.matters or found.widens or (len(repeats) > MANY * len(table) and not clustered):
            answers = {
                "once": then("They are copies: count each once", design, found.mended, found.arm),
                "keep": then("They are different people: keep them all", design, found.as_is, found.arm),
            }
            raise question(f"{seen} A join can do that. Are they copies?", "repeated_rows", answers)
    yield Check(
        "repeated_rows",
        "caution",
        f"{seen} {kept_because(answer)}",
        len(repeats),
        "If they are copies, remove them.",
    )

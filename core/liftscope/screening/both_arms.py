"""People who have rows in more than one arm."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from liftscope.diagnostics.checks import Check
from liftscope.errors import InputError
from liftscope.reporting.numbers import count
from liftscope.reporting.subject import quoted
from liftscope.screening.columns import Columns, match_rate
from liftscope.screening.questions import contrast, question, rough_effects, then
from liftscope.study.study import Study, make_study

IN_TWO_ARMS = "an id that is in two arms"
MOST_PAIRS = 5_000
MANY = 0.05  # of the rows


class Crossovers(NamedTuple):
    column: Any
    people: int
    rows: np.ndarray  # every row of those people


def find_crossovers(columns: Columns) -> Crossovers | None:
    mostly_distinct = (name for name, values in columns.discrete.items() if values > len(columns.sample) / 5)
    for name in dict.fromkeys([columns.roles.id, *mostly_distinct]):
        if name not in columns.names or columns.table[name].dtype.kind == "M":
            continue
        codes = np.where(columns.arm < 0, -1, columns.codes(name))
        if codes.max() + 1 == len(codes) or codes.max() < len(codes) / 5:
            continue
        rows = np.flatnonzero(codes >= 0)
        first = np.empty(codes.max() + 1, dtype=np.int64)
        first[codes[rows[::-1]]] = rows[::-1]
        again = rows[columns.arm[rows] != columns.arm[first[codes[rows]]]]
        if len(again) and _same_people(columns, name, again[:MOST_PAIRS], first[codes[again[:MOST_PAIRS]]]):
            people = np.unique(codes[again])
            return Crossovers(name, len(people), np.flatnonzero(np.isin(codes, people)))
    return None


def _same_people(columns: Columns, name: Any, these: np.ndarray, those: np.ndarray) -> bool:
    """Whether the pairs of rows agree in other columns, as one person's would and two people's would not."""
    agree = []
    for other in (other for other in columns.names if other != name and other not in columns.ids):
        if match_rate(pd.factorize(columns.sample[other])[0]) < 0.6:
            codes = pd.factorize(columns.table[other].take(np.append(these, those)))[0]
            agree.append(np.mean(codes[: len(these)] == codes[len(these) :]) > 0.8)
    if name in columns.ids or name == columns.roles.id:
        return sum(agree) >= len(agree) / 3
    return len(these) >= 10 and sum(agree) >= max(len(agree) / 2, 2)


def ask_crossovers(study: Study, table: pd.DataFrame, found: Crossovers | None) -> Iterator[Check]:
    design, roles = study.design, study.design.roles
    if found is None or roles.both_arms == "drop" or roles.panel:
        return
    seen = f"{count(found.people)} of the values of {quoted(found.column)} are in more than one arm."
    if roles.both_arms is None:
        try:
            both = contrast(study, make_study(table, roles, study.excluded | {IN_TWO_ARMS: found.rows}))
            drop, index, as_is = (
                then("Yes: leave them out", design, both.mended, both.arm),
                both.arm,
                both.as_is,
            )
        except InputError:
            both, drop, index, as_is = (
                None,
                "Yes. Then too few are left to compare.",
                1,
                rough_effects(study)[0],
            )
        if both is None or both.matters or len(found.rows) > MANY * len(table):
            answers = {
                "drop": drop,
                "keep": then("No, each row had its own arm alone: keep them", design, as_is, index),
            }
            message = f"{seen} People who got both blur the difference. Did they get both?"
            raise question(message, "both_arms", answers, [found.column])
    kept = (
        "They were kept, as you said."
        if roles.both_arms
        else "They were kept, since they hardly change the answer."
    )
    yield Check(
        "both_arms", "caution", f"{seen} {kept}", found.people, "Find out how they came to be in both."
    )

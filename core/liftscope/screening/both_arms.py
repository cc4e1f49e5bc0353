"""People who have rows in more than one arm."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from liftscope.diagnostics.checks import Check
from liftscope.errors import Answer, InputError
from liftscope.reporting.numbers import count
from liftscope.reporting.subject import quoted
from liftscope.screening.columns import Columns
from liftscope.screening.questions import contrast, kept_because, question, rough_effects, then
from liftscope.study.study import AGAIN, Study, make_study

IN_TWO_ARMS = "an id that is in two arms"
MOST_PAIRS, MOST_COMPARED = 500, 12  # rows and columns
WAYS = {"first": "Yes: count them in the arm of their first row", "drop": "Yes: leave them out"}
MANY = 0.05  # of the rows


class Crossovers(NamedTuple):
    column: Any
    first: np.ndarray  # the positions of their first rows
    again: np.ndarray  # and of their others

    def excluded(self, answer: str | None) -> dict[str, np.ndarray]:
        later = {AGAIN: self.again} if answer in ("first", "drop") else {}
        return later | ({IN_TWO_ARMS: self.first} if answer == "drop" else {})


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
            return Crossovers(
                name, first[people], np.setdiff1d(np.flatnonzero(np.isin(codes, people)), first[people])
            )
    return None


def _same_people(columns: Columns, name: Any, these: np.ndarray, those: np.ndarray) -> bool:
    """Whether the pairs of rows agree in other columns, as one person's would and two people's would not."""
    others = [
        one
        for one in columns.names
        if one != name and one not in columns.ids and columns.match_rates[one] < 0.6
    ]
    others, both = others[:MOST_COMPARED], np.append(these, those)
    codes = (pd.factorize(columns.table[other].take(both))[0].reshape(2, -1) for other in others)
    agreeing = sum(np.mean(one == other) > 0.8 for one, other in codes)
    if name in columns.ids or name == columns.roles.id:
        return agreeing >= len(others) / 3
    return len(these) >= 10 and agreeing >= max(len(others) / 2, 2)


def ask_crossovers(study: Study, table: pd.DataFrame, found: Crossovers | None) -> Iterator[Check]:
    design, roles = study.design, study.design.roles
    if found is None or roles.panel:
        return
    seen = f"{count(len(found.first))} of the values of {quoted(found.column)} are in more than one arm."
    if roles.both_arms is None:
        answers, matters = {}, len(found.first) + len(found.again) > MANY * len(table)
        for value, words in WAYS.items():
            try:
                both = contrast(study, make_study(table, roles, study.excluded | found.excluded(value)))
                answers[value], matters = then(words, design, both.mended, both.arm), matters or both.matters
            except InputError:
                answers[value] = Answer(words, "Then too few are left to compare.")
        if matters:
            answers["keep"] = then("No, each row had its own arm alone", design, rough_effects(study)[0])
            message = f"{seen} People who got both blur the difference. Did they get both?"
            raise question(message, "both_arms", answers, [found.column])
    done = {"first": "Each counts in the arm of their first row.", "drop": "They were left out."}
    step = "Find out how they came to be in both. If they are unlike the rest, the answer is not fair."
    yield Check(
        "both_arms",
        "caution",
        f"{seen} {done.get(roles.both_arms or '', kept_because(roles.both_arms))}",
        len(found.first),
        step,
    )

"""What each of several files or sheets most likely is."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from liftscope.errors import InputError
from liftscope.io.kinds import as_text
from liftscope.io.names import match_column, words
from liftscope.spec import TableSpec
from liftscope.study.combine import are_alike
from liftscope.study.id_matching import id_codes, pairing
from liftscope.study.inputs import Inputs
from liftscope.study.joining import LIST_REPEATS
from liftscope.study.one_row import row_codes
from liftscope.study.periods import stage_of
from liftscope.study.suggest import GIVEN, are_arms, suggest_amount, suggest_roles

Kind = Literal["people", "treated", "events", "periods", "wave", "rows", "arm"]
KINDS: dict[Kind, str] = {
    "people": "A list of people",
    "treated": "A list of who was treated",
    "events": "An event log, such as orders",
    "periods": "A row for each period",
    "wave": "A later wave of the same people",
    "rows": "More rows of the same table",
    "arm": "Another arm of the same table",
}
STACKED = ("rows", "arm")
FEWEST_PAIRS = 5


@dataclass(frozen=True)
class Profile:
    """Of one table, by its id."""

    ids: int
    repeats: float  # the share of its rows that repeat an id, and are no copies
    is_panel: bool
    has_amount: bool
    has_date: bool
    has_arms: bool


def profile(table: pd.DataFrame, key: Any) -> Profile:
    head = table.iloc[:1_000_000]
    codes = id_codes(head[key], head[key].iloc[:0])[0] + 1
    ids, few = len(pd.unique(codes)), head[codes < 5_000]
    few = few[~pd.Index(row_codes(few)).duplicated()]
    own, periods = few[key].nunique(), (few[name] for name in few if name != key)
    return Profile(
        ids=ids,
        repeats=1 - own / max(few[key].count(), 1),
        is_panel=any(
            one.dtype.kind != "f"
            and 1.5 * own < len(few) > 0.8 * own * one.nunique()
            and not few.duplicated([key, one.name]).any()
            for one in periods
        ),
        has_amount=bool(suggest_amount(head, [key])),
        has_date=any(kind.kind == "M" for kind in head.dtypes),
        has_arms=suggest_roles(head).control is not None,
    )


def main_rank(one: Profile, most: int) -> tuple[bool, ...]:
    """The table that the others are joined to comes highest. `most` is the largest count of ids."""
    is_list = one.repeats < LIST_REPEATS
    return one.is_panel, is_list, one.has_arms and one.ids > most / 20, one.ids >= 0.95 * most


def kind_beside(name: str, one: Profile, main: Profile) -> Kind:
    if one.is_panel and not main.is_panel:
        return "events"
    partial, given = one.ids < 0.95 * main.ids, bool(re.search(GIVEN, words(name)))
    if given and (partial or one.repeats):
        return "treated"
    if one.repeats > 0.01 and (one.has_amount or one.has_date):
        return "events"
    if partial and one.has_amount:
        return "events" if one.has_date else "people"
    return "treated" if partial else "people"


def kind_under(names: tuple[str, str], first: pd.DataFrame, second: pd.DataFrame) -> Kind:
    """Of a table with the columns of another."""
    staged = set(map(stage_of, names)) == {0, 2}  # as with Baseline and Follow-up
    if _agreement(first, second) > (0.0 if staged else 0.9):
        return "wave"
    if are_arms(names):
        return "arm"
    dated = any(kind.kind == "M" for kind in first.dtypes)
    return (
        "rows" if suggest_roles(first).control is not None or (dated and _repeats(first, second)) else "arm"
    )


def _repeats(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Whether some column of ids recurs, as in two months of one log."""
    ids = (
        column
        for _, column in first.head(50_000).items()
        if column.dtype.kind in "iO" and column.nunique() > 50
    )
    return any(
        one.duplicated().mean() > 0.01 and one.nunique() > len(one) / 20 for one in ids if one.name in second
    )


def _agreement(first: pd.DataFrame, second: pd.DataFrame, among: Any = max) -> float:
    """If two lists have mostly the same ids: how far their columns agree by id, beyond chance."""
    share, key, other_key = pairing(first, second)
    if (
        share < 0.5
        or first[key].dtype.kind not in "iO"
        or max(one.duplicated().mean() for one in (first[key], second[other_key])) > LIST_REPEATS
    ):
        return 0.0
    own, other = id_codes(first[key], second[other_key])
    _, mine, theirs = (one[:5_000] for one in np.intersect1d(own, other, return_indices=True))
    scores = []
    for name in first.columns.drop(key):
        if (twin := match_column(second.columns, name)) is not None and len(mine) >= FEWEST_PAIRS:
            one, two = (
                as_text(column).to_pandas() for column in (first[name].iloc[mine], second[twin].iloc[theirs])
            )
            if (chance := (one.value_counts(normalize=True, dropna=False) ** 2).sum()) < 0.9:
                scores.append(((one.fillna("") == two.fillna("")).mean() - chance) / (1 - chance))
    return max(float(among(scores or [0])), 1e-9)


def corrects(old: TableSpec, new: TableSpec, inputs: Inputs) -> bool:
    """Whether the new table has the old one's people, and nearly all their values."""
    with suppress(InputError):
        tables = inputs.table(old), inputs.table(new)
        return are_alike(*tables) and _agreement(*tables, among=min) > 0.8
    return False


def alike_sheets(sheets: Mapping[str, TableSpec], inputs: Inputs, *, joined: bool = False) -> list[str]:
    """The first, and those with its columns; if `joined`, also those with its ids. Notes are neither."""
    first, *others = sheets
    found = [first]
    for name in others:
        with suppress(InputError):
            one, other = inputs.table(sheets[first]), inputs.table(sheets[name])
            if are_alike(one, other):
                # A sheet that only repeats some of the first one's rows is a view of it.
                belongs = not joined or _agreement(one, other, min) < 1
            else:
                belongs = joined and len(other) >= 4 * FEWEST_PAIRS and pairing(one, other)[0] > 0.5
            found += [name] * belongs
    return found

"""The Data page's controls for making one table of several."""

from typing import Any

import pandas as pd
import streamlit as st

from _data_state import choose, key, recall
from liftscope.data.combine import are_alike, join, likely_ids, match_ids, stack
from liftscope.data.reading import Reading
from liftscope.errors import InputError
from liftscope.present.escape import markdown
from liftscope.present.numbers import count, counted

REPEATED = {
    "first": "Take its first row",
    "last": "Take its last row",
    "sum": "Add up its numbers",
    "drop": "Leave that id out",
}


class Unanswered(InputError):
    """Nothing is wrong: a question above is still open."""


def combine(readings: dict[str, Reading], read_key: str) -> tuple[pd.DataFrame, str]:
    """One table, and a key for it. In a join, the last part is joined to the others, stacked."""
    tables = {name: reading.table for name, reading in readings.items()}
    *others, last = tables
    if not others:
        return tables[last], read_key
    ways = {"stack": "Stack them: each is an arm", "join": "Join them by id: they describe the same people"}
    likely = "stack" if are_alike(tables[others[0]], tables[last]) else "join"
    way = choose(
        "How do they belong together?",
        list(ways),
        likely,
        key("way", *tables),
        widget=st.radio,
        format_func=ways.get,
        horizontal=True,
    )

    def stacked(names: list[str]) -> pd.DataFrame:
        if len(names) == 1:
            return tables[names[0]]
        return recall((read_key, *names), lambda: stack({name: tables[name] for name in names}), table=True)

    if way == "stack":
        return stacked(list(tables)), read_key
    return _join(stacked(others), tables[last], (" + ".join(others), last), read_key)


def _join(
    first: pd.DataFrame, second: pd.DataFrame, names: tuple[str, str], read_key: str
) -> tuple[pd.DataFrame, str]:
    columns, ids = st.columns(4), []
    for column, table, name, likely in zip(
        columns, (first, second), names, likely_ids(first, second), strict=False
    ):
        with column:
            ids.append(choose(markdown(f"Id in “{name}”"), list(table.columns), likely, key("id", name)))
    on: dict[str, Any] = {"on": ids[0], "second_on": ids[1]}
    found = recall((read_key, *ids), lambda: match_ids(first, second, **on))
    said = [f"{counted(found.matched, 'id')} in both"]
    said += [
        f"{counted(rows, 'row')} only in “{name}”"
        for rows, name in zip(found.unmatched, names, strict=True)
        if rows
    ]
    said += [
        f"{count(ids)} repeated in “{name}”" for ids, name in zip(found.repeated, names, strict=True) if ids
    ]
    st.caption(markdown("; ".join(said) + "."))

    settled: dict[str, Any] = {}
    unmatched = {
        "drop": "Leave them out",
        "keep-first": f"Keep those of “{names[0]}”",
        "keep-second": f"Keep those of “{names[1]}”",
        "keep-both": "Keep them all",
    }
    with columns[2]:
        if any(found.unmatched):
            settled["unmatched"] = choose(
                "Rows without a match",
                list(unmatched),
                None,
                key("unmatched"),
                format_func=unmatched.get,
                help="Kept rows are blank in the other file's columns. A new column marks them.",
            )
    with columns[3]:
        if any(found.repeated):
            settled["repeated"] = choose(
                "An id in several rows", list(REPEATED), None, key("repeated"), format_func=REPEATED.get
            )
    if found.matched and None in settled.values():
        raise Unanswered("Some ids do not pair off one to one. Choose above what to do with them.")
    joined_key = repr((read_key, on, settled))
    return recall(joined_key, lambda: join(first, second, **on, **settled), table=True), joined_key

"""The Data page's account of the table: its first rows, its columns, and what was left out."""

from collections import Counter
from typing import Any

import pandas as pd
import streamlit as st

from liftscope.drafting.draft import Draft
from liftscope.io.kinds import RULES
from liftscope.io.provenance import record_of
from liftscope.io.reading import Reading
from liftscope.reporting.numbers import count, counted, shortlisted
from liftscope.study.describe import describe_columns, open_questions, rows_left_out
from liftscope.study.study import Design
from ui.blocks import show_table
from ui.controls import Binding, control
from ui.words import say

PREVIEW_ROWS = 100
MOST_QUESTIONS = 3


def _readings(draft: Draft) -> dict[str, Reading]:
    files = [(name, file) for name in draft.in_use(draft.parts) for file in draft.parts[name].files]
    return {name: draft.inputs.reading(file) for name, file in files if draft.inputs.has(file)}


def show_doubts(draft: Draft) -> None:
    """What the user must know without opening anything."""
    table, readings = draft.facts.table, _readings(draft)
    for name, question in list(open_questions(table, list(readings.values())).items())[:MOST_QUESTIONS]:
        said, asked = st.columns([3, 1], vertical_alignment="center")
        say(f"“{name}” is not used yet: {question}.", "question", said)
        _ask_rule(asked, draft, name, "question", label_visibility="collapsed", placeholder="Read it as…")
    for name, reading in readings.items():
        for note in reading.notes:
            say(f"{name}: {note}", "warning")
    if strays := [f"{count(cells)} in “{name}”" for name, cells in record_of(table)["strays"].items()]:
        say(f"Stray cells, read as blank: {shortlisted(strays)}.", "caption")


def _ask_rule(within: Any, draft: Draft, name: str, place: str, **more: str) -> None:
    table, key = draft.spec.table, f"rule_{place}_{name}"
    rule = next((file.options.read_as.get(name) for file in table.files), None)
    bound = Binding(key, rule, lambda space, new: space.draft.set_options(None, read_as={name: new}))
    control(
        within.selectbox, "Read it as", bound, RULES, index=None, disabled=not draft.inputs.has(table), **more
    )


def count_left_out(table: pd.DataFrame, design: Design | None) -> Counter[str]:
    counts = Counter(record_of(table)["left_out"])
    for rows in design.left_out if design else ():
        counts[rows.reason.capitalize() + ("" if rows.arm is None else f", in arm “{rows.arm}”")] += rows.rows
    return counts


def show_details(draft: Draft, design: Design | None) -> None:
    spec, table, readings = draft.facts.spec, draft.facts.table, _readings(draft)
    show_table(table.head(PREVIEW_ROWS), height=min(250, 38 + 35 * len(table)))
    with st.expander("How each column was read", icon=":material/view_column:"):
        show_table(
            draft.inputs.once("columns", spec, lambda: describe_columns(table, list(readings.values())))
        )
        names = list(dict.fromkeys(name for reading in readings.values() for name in reading.columns))
        left, right = st.columns(2)
        if (name := left.selectbox("Change how a column is read", names, index=None)) is not None:
            _ask_rule(right, draft, name, "columns", placeholder="Automatic")
    if counts := count_left_out(table, design):
        with st.expander(f"{counted(counts.total(), 'row')} left out", icon=":material/playlist_remove:"):
            show_table(pd.DataFrame({"Why": list(counts), "Rows": list(counts.values())}))
            stages = [spec.replace(steps=spec.steps[:at]) for at in range(len(spec.steps) + 1) if readings]
            rows = draft.inputs.once(
                "left out", spec, lambda: rows_left_out(readings, list(map(draft.inputs.table, stages)))
            )
            if len(rows):
                st.caption("The rows that reading and filters left out, up to 1,000 for each file or step.")
                show_table(rows)

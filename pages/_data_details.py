"""The Data page's account of the table: its first rows, its columns, and what was left out."""

from collections import Counter

import pandas as pd
import streamlit as st

from _data_state import key, recall
from _session import workspace
from _widgets import show_table
from liftscope.data.describe import describe_columns, open_questions, rows_left_out
from liftscope.data.kinds import RULES
from liftscope.data.reading import Reading
from liftscope.data.record import record_of
from liftscope.data.study import Design
from liftscope.present.escape import markdown
from liftscope.present.numbers import count, listed

PREVIEW_ROWS = 100
MOST_QUESTIONS = 3


def show_doubts(table: pd.DataFrame, readings: dict[str, Reading]) -> None:
    """What the user must know without opening anything."""
    for name, question in list(open_questions(table, list(readings.values())).items())[:MOST_QUESTIONS]:
        said, asked = st.columns([3, 1], vertical_alignment="center")
        said.warning(markdown(f"“{name}” is not used yet: {question}."), icon=":material/help:")
        with asked:
            _ask_rule(name, "question", label_visibility="collapsed")
    for name, reading in readings.items():
        for note in reading.notes:
            st.warning(markdown(f"{name}: {note}"), icon=":material/warning:")
    strays = [f"{count(cells)} in “{name}”" for name, cells in record_of(table)["strays"].items()]
    if strays:
        more = ["others"] * (len(strays) > MOST_QUESTIONS)
        st.caption(markdown(f"Stray cells, read as blank: {listed(strays[:MOST_QUESTIONS] + more)}."))


def show_preview(table: pd.DataFrame) -> None:
    rows = table.head(PREVIEW_ROWS)
    rows.attrs = {}
    for name in rows.select_dtypes("category"):
        rows[name] = rows[name].astype(object).astype("str").where(rows[name].notna())
    show_table(rows, height=min(250, 38 + 35 * len(rows)))


def show_columns(table: pd.DataFrame, table_key: str, readings: dict[str, Reading]) -> None:
    show_table(recall((table_key, "columns"), lambda: describe_columns(table, list(readings.values()))))
    names = list(dict.fromkeys(name for reading in readings.values() for name in reading.columns))
    left, right = st.columns(2)
    name = left.selectbox("Change how a column is read", names, index=None, key=key("column"))
    if name is not None:
        with right:
            _ask_rule(name, "columns")


def _ask_rule(name: str, place: str, **more: str) -> None:
    rules = workspace().settings.setdefault("data_read_as", {})
    control = key("rule", place, name, rules.get(name))

    def change() -> None:
        rules[name] = st.session_state[control]
        if not rules[name]:
            del rules[name]

    words = {"": "Automatic" if place == "columns" else "Read it as…", **RULES}
    st.selectbox(
        "Read it as",
        list(words),
        list(words).index(rules.get(name, "")),
        words.get,
        key=control,
        on_change=change,
        **more,
    )  # type: ignore[call-overload]


def count_left_out(table: pd.DataFrame, design: Design | None) -> Counter[str]:
    counts = Counter(record_of(table)["left_out"])
    for rows in design.left_out if design else ():
        counts[rows.reason.capitalize() + ("" if rows.arm is None else f", in arm “{rows.arm}”")] += rows.rows
    return counts


def show_left_out(
    counts: Counter[str], stages: list[pd.DataFrame], table_key: str, readings: dict[str, Reading]
) -> None:
    show_table(pd.DataFrame({"Why": list(counts), "Rows": list(counts.values())}))
    rows = recall((table_key, "left out"), lambda: rows_left_out(readings, stages))
    if len(rows):
        st.caption("The rows that reading and filters left out, up to 1,000 for each file or step.")
        show_table(rows)

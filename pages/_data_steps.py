"""The Data page's controls for filtering rows and shaping arms."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from _data_form import values_of
from _data_state import key, recall
from _errors import explain
from _session import workspace
from liftscope.data import prepare
from liftscope.data.arms import MOST_ARMS
from liftscope.data.names import listed
from liftscope.errors import InputError
from liftscope.present.escape import markdown


def steps() -> list[tuple[str, str, dict[str, Any]]]:
    """Each step's description, its function in `prepare`, and that function's arguments."""
    return workspace().settings.setdefault("data_steps", [])


def prepared(table: pd.DataFrame, table_key: str) -> tuple[list[pd.DataFrame], str]:
    """The table before the first step and after each, and a key for the last."""

    def run() -> list[pd.DataFrame]:
        stages = [table]
        for _, call, arguments in steps():
            stages.append(getattr(prepare, call)(stages[-1], **arguments))
        return stages

    prepared_key = repr((table_key, steps()))
    return recall(prepared_key, run, table=True), prepared_key


def step_controls(table: pd.DataFrame | None, table_key: str, treatment: str | None) -> None:
    for number, (said, _, _) in enumerate(steps()):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(markdown(f"{said}."), width="content")
            st.button(
                "Undo",
                key=key("undo", number),
                icon=":material/undo:",
                type="tertiary",
                on_click=_undo,
                args=(number,),
            )
    if table is None:
        return
    rows, arms = st.columns(2, gap="large")
    with rows:
        _filter(table, table_key)
    with arms:
        if treatment is not None:
            _arms(table, table_key, treatment)


def _filter(table: pd.DataFrame, table_key: str) -> None:
    turn = len(steps())
    column = st.selectbox("Filter the rows by", list(table.columns), index=None, key=key("filter", turn))
    if column is None:
        return
    conditions: dict[str, Any]
    if table[column].dtype.kind in "ifM":
        example = "2025-01-31" if table[column].dtype.kind == "M" else "Any"
        conditions = {
            name: side.text_input(
                name.replace("_", " ").capitalize(), placeholder=example, key=key(name, turn, column)
            )
            for side, name in zip(st.columns(2), ("at_least", "at_most"), strict=True)
        }
        said = " and ".join(
            f"{name.replace('_', ' ')} {bound}" for name, bound in conditions.items() if bound
        )
    else:
        how = st.radio(
            "Rows to",
            ["keep", "drop"],
            format_func=lambda how: "Keep these" if how == "keep" else "Leave these out",
            horizontal=True,
            key=key("how", turn),
            label_visibility="collapsed",
        )
        chosen = st.multiselect(
            "Values",
            values_of(table, column, table_key),
            accept_new_options=True,
            key=key("chosen", turn, column),
            label_visibility="collapsed",
        )
        conditions, said = {how: chosen}, f"{'not ' * (how == 'drop')}{listed(chosen)}"
    given = {name: value for name, value in conditions.items() if value}
    if st.button("Apply the filter", disabled=not given):
        _add(table, f"Kept the rows where “{column}” is {said}", "filter_rows", column=column, **given)


def _arms(table: pd.DataFrame, table_key: str, treatment: str) -> None:
    turn, arms = len(steps()), values_of(table, treatment, table_key)
    if table[treatment].dtype.kind in "if" and len(arms) > 2:
        text = st.text_input(
            markdown(f"Cut “{treatment}” into arms at"),
            placeholder="For example: 0; 10",
            key=key("edges", turn),
            help="0; 10 gives three arms: up to 0, over 0 to 10, and over 10.",
        )
        edges = text.replace(", ", " ").replace(";", " ").split()
        if st.button("Cut into arms", disabled=not edges):
            _add(table, f"Cut “{treatment}” at {'; '.join(edges)}", "cut_arms", column=treatment, edges=edges)
    if table[treatment].dtype.kind in "if" and len(arms) > MOST_ARMS:
        return
    chosen: Sequence[Any] = st.multiselect("Arms to merge or drop", arms, key=key("arms", turn, treatment))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Name of the merged arm", placeholder=" + ".join(map(str, chosen)), key=key("merged", turn)
        )
        name = name or " + ".join(map(str, chosen))
        merge, drop = st.button("Merge", disabled=len(chosen) < 2), st.button("Drop", disabled=not chosen)
    if merge:
        _add(
            table,
            f"Merged {listed(chosen)} into “{name}”",
            "merge_arms",
            column=treatment,
            merges={name: chosen},
        )
    if drop:
        _add(table, f"Dropped {listed(chosen)}", "drop_arms", column=treatment, arms=chosen)


def _undo(number: int) -> None:
    del steps()[number : number + 1]


def _add(table: pd.DataFrame, said: str, call: str, **arguments: Any) -> None:
    try:
        getattr(prepare, call)(table, **arguments)
    except InputError as refusal:
        explain(refusal)
        return
    steps().append((said, call, arguments))
    st.rerun()

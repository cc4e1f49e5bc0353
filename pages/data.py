"""Data: how the files were read, and which columns play which part."""

from dataclasses import replace

import streamlit as st

from _data_combine import Unanswered, combine
from _data_details import count_left_out, show_columns, show_doubts, show_left_out, show_preview
from _data_features import ask_features
from _data_files import file_settings, pick_parts, read_parts
from _data_form import Form, open_form
from _data_roles import ask_outcome, ask_treatment
from _data_state import recall
from _data_steps import prepared, step_controls, steps
from _errors import explain
from _fitting import is_busy, start_analysis
from _session import link, workspace
from _widgets import heading, missing
from liftscope.data.arms import MOST_ARMS
from liftscope.data.reading import Reading
from liftscope.data.record import record_of
from liftscope.data.roles import Roles
from liftscope.data.study import Design, make_study
from liftscope.errors import InputError
from liftscope.present.escape import markdown
from liftscope.present.numbers import count, counted

space = workspace()


def ask_roles(form: Form) -> tuple[str | None, Roles | None]:
    """The treatment column, and the roles once all are named."""
    left, right = st.columns(2, border=True)
    with left:
        said = ask_treatment(form)
    with right:
        said |= ask_outcome(form, said["treatment"])
    main = {role: said[role] for role in ("treatment", "control", "outcome")}
    if unnamed := [role for role, value in main.items() if value is None]:
        st.info(f"Choose the {unnamed[0]} above.", icon=":material/info:")
        return said["treatment"], None
    return said["treatment"], Roles(**said, **ask_features(form, **main))


def check(roles: Roles, table_key: str) -> Design:
    # These four cannot spoil a study, so changing them costs no pass over the table.
    plain = replace(roles, unit="", barred=(), higher_is_better=True, randomized=False)
    return recall((table_key, space.rows_name, plain), lambda: make_study(space.rows, plain).design)


def offer_to_run(design: Design, left_out: int) -> None:
    arms = [
        f"“{design.arm_name(arm)}” {count(rows)}"
        for arm, rows in zip(design.arms, design.arm_rows, strict=True)
    ]
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        if st.button("Confirm and analyse", type="primary", disabled=is_busy()):
            start_analysis(method="auto")
        link("model", "Or pick a method yourself")
        note = f" Left out: {count(left_out)}, listed below." if left_out else ""
        st.caption(markdown(f"Rows in each arm: {'; '.join(arms)}.{note}"))


heading("Data", "Which columns play which part?")
if not space.uploads:
    missing("There is no data yet. Upload a table or try a sample.", "start", "Go to Start")

readings: dict[str, Reading] = {}
table, table_key, treatment, design, unshaped = None, "", None, None, False
with st.container():
    parts = pick_parts()
    try:
        readings, table_key = read_parts(parts)
        stages, table_key = prepared(*combine(readings, table_key))
        table = stages[-1]
    except Unanswered as question:
        st.info(markdown(str(question)), icon=":material/info:")
    except InputError as refusal:
        explain(refusal)
        if space.run is not None:
            st.caption("Your earlier table and results are as they were.")

with st.container():
    if table is not None:
        space.set_table(table, record_of(table)["name"])
        size = f"{counted(len(table), 'row')} and {counted(table.shape[1], 'column')}"
        st.markdown(markdown(f"{space.table_name} has {size}. Check these suggestions, then confirm."))
        show_doubts(table, readings)
        form = open_form(table, table_key)
        treatment, roles = ask_roles(form)
        unshaped = treatment is not None and len(form.values(treatment)) > MOST_ARMS
        try:
            design = check(roles, table_key) if roles else None
        except InputError as refusal:
            explain(refusal)
        space.roles = space.settings["data_roles"] = roles if design else None
        if design:
            offer_to_run(design, count_left_out(table, design).total())

with st.container():
    if table is not None:
        show_preview(table)
        with st.expander("How each column was read", icon=":material/view_column:"):
            show_columns(table, table_key, readings)
        if counts := count_left_out(table, design):
            with st.expander(f"{counted(counts.total(), 'row')} left out", icon=":material/playlist_remove:"):
                show_left_out(counts, stages, table_key, readings)
if table is not None or steps():
    with st.expander(
        "Filter rows; cut, merge or drop arms", unshaped or bool(steps()), icon=":material/filter_alt:"
    ):
        step_controls(table, table_key, treatment)
with st.expander("File settings", not readings, icon=":material/settings:"):
    file_settings(parts, readings)

"""Data: how the files were read, and which columns play which part."""

import streamlit as st

from liftscope.errors import DesignQuestion
from liftscope.io.provenance import record_of
from liftscope.reporting.effect_sentences import design_lines
from liftscope.reporting.methods import describe_settings
from liftscope.reporting.numbers import count, counted
from liftscope.reporting.report_summary import arm_sizes
from liftscope.study.arms import MOST_ARMS
from ui.errors import explained
from ui.files import file_settings
from ui.fitting import is_busy, start_analysis
from ui.frame import heading, missing
from ui.parts import pick_parts
from ui.questions import show_answers, show_confirmation, show_question
from ui.roles import ask_roles
from ui.session import link, workspace
from ui.steps import step_controls
from ui.table_details import count_left_out, show_details, show_doubts
from ui.words import say

heading("Data", "Which columns play which part?")
space = workspace()
draft, design, readable = space.draft, None, False
if not draft.parts:
    missing("There is no data yet. Upload a table or try a sample.", "start", "Go to Start")

with st.container(), explained():
    pick_parts(draft)
    table, readable = draft.facts.table, True

with st.container():
    if readable:
        size = f"{counted(len(table), 'row')} and {counted(table.shape[1], 'column')}"
        say(f"{record_of(table)['name']} has {size}. Check these suggestions, then confirm.")
        show_doubts(draft)
        ask_roles(draft)
        show_answers(draft)
        with explained():
            try:
                design = draft.design()
            except DesignQuestion as asked:
                show_question(draft, asked)
    if design:
        show_confirmation(draft, draft.screening())
        if lines := design_lines(design):
            say(" ".join(lines), "note")
        notes = [f"Rows in each arm: {arm_sizes(design)}."]
        if split := draft.spec.table.split:
            notes.append(f"Only {split['target']} is analysed, as chosen on the Transfer page.")
        if left_out := count_left_out(table, design).total():
            what = "Rows of the files that are not used" if draft.spec.table.parts else "Left out"
            notes.append(f"{what}: {count(left_out)}, listed below.")
        if draft.spec.settings.method != "auto":
            notes.append(f"Method: {describe_settings(draft.spec.settings)}.")
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            if st.button("Confirm and analyse", type="primary", disabled=is_busy()):
                start_analysis()
            link("model", "Or pick a method yourself")
            say(" ".join(notes), "caption")

with st.container():
    if readable:
        show_details(draft, design)

unshaped = readable and len(draft.facts.arms(draft.spec.roles.treatment)) > MOST_ARMS
with st.expander(
    "Filter rows; cut, merge or drop arms", unshaped or bool(draft.steps), icon=":material/filter_alt:"
):
    step_controls(draft, readable=readable)
with st.expander("File settings", not readable, icon=":material/settings:"):
    file_settings(draft)

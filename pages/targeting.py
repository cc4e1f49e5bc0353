"""Targeting: whom to treat next, with which arm, and what that is worth."""

from functools import partial

import streamlit as st

from liftscope.reporting.views.targeting import can_list, has_case, shows_list, targeting_view
from ui.blocks import show_tabs, show_view, view_of
from ui.errors import explained
from ui.explore import pick_footing
from ui.frame import heading, need_run
from ui.listing import show_list, show_reached
from ui.session import workspace
from ui.terms import ask_people, ask_terms
from ui.words import say

heading("Targeting", "Whom should we treat next, and what is that worth?")
run, space = need_run(), workspace()
pick_footing(run)
analysis, outdated = run.analysis, bool(space.changes_since(run))

if not has_case(analysis):
    show_view(run, view_of(run, targeting_view))
    st.stop()

controls, main = st.columns([3, 8], gap="medium")
with controls, st.container(border=True):
    if outdated:
        st.caption("The terms can be changed once the result is up to date.")
    else:
        ask_terms(analysis)
        ask_people(analysis)

view = None
with main, explained():
    if not outdated and (lacking := space.terms.missing(analysis.result.design)):
        st.info(lacking, icon=":material/edit:")
    elif analysis.spec.terms and not can_list(analysis):
        say("Add a file of people, and it will choose among them.", "note")
    view = view_of(run, targeting_view)
    show_view(run, view)

if view and can_list(analysis):
    tabs = {"The list": partial(show_list, run), "Who is reached": partial(show_reached, run)}
    show_tabs(run, view, "targeting_view", tabs if shows_list(analysis) else {})

"""Segments: who responds most, and which columns make the difference?"""

from functools import partial

import streamlit as st

from liftscope.reporting.views.segments import segments_view
from ui.blocks import show_tabs, show_view, view_of
from ui.explore import pick_footing, show_along, show_grid, show_person
from ui.frame import heading, need_run

heading("Segments", "Who responds most?")
run = need_run()
pick_footing(run)
view = view_of(run, segments_view)
show_view(run, view)
st.header("A closer look", anchor=False)
tabs = {
    "What drives it": None,
    "By a column": partial(show_along, run, borrowed=True),
    "By two columns": partial(show_grid, run),
    "One person": partial(show_person, run, reasons=True),
}
show_tabs(run, view, "segments_view", tabs)

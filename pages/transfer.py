"""Transfer: what earlier studies lend a small one."""

from functools import partial

import streamlit as st

from liftscope.reporting.escape import markdown
from liftscope.reporting.views.transfer import transfer_view
from ui.blocks import show_tabs, show_view, view_of
from ui.earlier import choose_earlier
from ui.frame import heading, need_roles, need_run
from ui.session import workspace
from ui.transfer_panels import show_curve, show_pair

heading("Transfer", "What can earlier studies lend us?")
space = workspace()
if space.run is not None and space.run.analysis.transfer is not None:
    run = need_run()
    label = "Change the earlier studies or the recipe"
    with st.expander(label, icon=":material/tune:", key="earlier_form", on_change="rerun") as form:
        if form.open:
            choose_earlier(space.draft)
    view = view_of(run, transfer_view)
    show_view(run, view)
    tabs = {
        "Task affinity": None,
        "Agreement of effects": None,
        "What sets two studies apart": partial(show_pair, run),
        "The two answers": None,
        "What the rows are worth": partial(show_curve, run),
    }
    show_tabs(run, view, "transfer_view", tabs)
else:
    if space.draft.spec.table.split is None:
        need_roles()
    st.header("A small study can borrow from earlier ones.", anchor=False)
    st.caption(
        "Liftscope trains a network (TARNet) on each earlier study, measures how near each is to yours (the "
        "target), and keeps only what helps to predict your rows."
    )
    choose_earlier(space.draft)
    finished = [run for run in space.runs if run.analysis.transfer is not None]
    if finished and st.button(markdown(f"Show {finished[-1].name} again")):
        space.show(finished[-1])
        st.rerun()

"""Effects: did it work, by how much, and does it vary?"""

from functools import partial

import pandas as pd
import streamlit as st

from liftscope.reporting.effect_charts import truth_chart
from liftscope.reporting.views.effects import effects_view
from ui.blocks import arm_index, show_chart, show_tabs, show_view, view_of
from ui.explore import show_along, show_group, show_person
from ui.frame import heading, need_run

heading("Effects", "Did it work, and for whom?")
run = need_run()
view = view_of(run, effects_view)


def show_truth(truth: pd.DataFrame) -> None:
    result = run.analysis.result
    found = result.findings[arm_index(run) - 1]
    draw = partial(truth_chart, result.design, found, run.analysis.effects[found.arm], truth[found.arm])
    show_chart(run.remember(("truth", found.index), draw))


show_view(run, view)
st.header("A closer look", anchor=False)
tabs = {
    "Along a column": partial(show_along, run),
    "A group": partial(show_group, run),
    "One person": partial(show_person, run),
    "The treated": None,
    "All treatments": None,
    "Against the truth": None if run.truth is None else partial(show_truth, run.truth),
}
show_tabs(run, view, "effects_view", tabs)

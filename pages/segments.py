"""Segments: who responds most, and which columns make the difference?"""

import streamlit as st

from _closer_look import columns_of, pick_person, show_along, warn_of_later_columns
from _decisions import NO_ROWS, pick_footing
from _session import kept, link, workspace
from _widgets import answer, heading, need_run, pick_found, show_chart
from liftscope.decisions.drivers import explain
from liftscope.decisions.grid import Bands, effect_grid, grid_bands
from liftscope.evidence.result import Rows
from liftscope.present import segments as says
from liftscope.present import segments_charts as charts
from liftscope.present.effect_sentences import headline
from liftscope.present.escape import markdown

heading("Segments", "Who responds most?")
own = need_run()
run = pick_footing(own)
found, design, smallest = pick_found(run), run.result.design, workspace().smallest_group
arm, decisions = found.arm, run.analysis.decisions
segmentation, drivers = decisions.segments[found.index - 1], decisions.drivers[found.index - 1]


def show_drivers() -> None:
    st.markdown(markdown(says.drivers_sentence(design, drivers)))
    if drivers:
        show_chart(
            run.remember(("drivers", arm), lambda: charts.drivers_chart(design, arm, drivers)), key="drivers"
        )


def show_grid(rows: Rows) -> None:
    columns = list(dict.fromkeys([*(one.column for one in drivers), *columns_of(run)]))
    columns = [name for name in columns if name in columns_of(run)]
    if len(columns) < 2:
        st.info("This needs two columns, and the study has one.", icon=":material/info:")
        return
    with st.container(horizontal=True):
        down = kept(st.selectbox, "Down", columns, key=f"segments_down_{found.index}", width=300)
        others = [name for name in columns if name != down]
        across = kept(st.selectbox, "Across", others, key=f"segments_across_{found.index}", width=300)
    comparison, study = rows.comparisons[found.index - 1], rows.study

    def cut(name: str) -> Bands:
        table = study.table if name in study.table or run.table is None else run.table
        return run.remember(
            ("grid bands", arm, name), lambda: grid_bands(comparison, table[name].iloc[study.kept])
        )

    cells = run.remember(
        ("grid", arm, down, across, smallest),
        lambda: effect_grid(comparison, cut(down), cut(across), smallest=smallest),
    )
    warn_of_later_columns(run, [down, across])
    if not found.heterogeneity.varies:
        st.caption("There is no evidence that the effect varies, so gaps between cells may be chance.")
    show_chart(charts.grid_chart(design, arm, down, across, cells), key="grid")


def show_person(rows: Rows) -> None:
    if (row := pick_person(own, rows)) is None:
        return
    person = own.remember(("explanation", arm, row), lambda: explain(own.result, row, found.index))
    st.markdown(markdown(says.explanation_sentence(design, person)))
    if not drivers:
        st.caption("There is no evidence that the effect varies, so these moves may be only noise.")
    show_chart(charts.explanation_chart(design, arm, person), key="explanation")


answer(says.segments_answer(design, segmentation, smallest=smallest))
st.caption(markdown(says.segments_detail(design, segmentation, smallest=smallest)))
if segmentation.verdict == "no evidence":
    st.markdown(markdown(headline(design, found)))
if says.shown_segments(segmentation, smallest):
    chart = run.remember(
        ("segments", arm, smallest), lambda: charts.segments_chart(design, segmentation, smallest=smallest)
    )
    show_chart(chart, key="segments")
link("targeting", "Decide whom to treat")

st.header("A closer look", anchor=False)
views = ["What drives it"] * bool(drivers) + ["By a column", "By two columns", "One person"]
tabs = dict(zip(views, st.tabs(views, key="segments_view", on_change="rerun"), strict=True))
view = next((view for view, tab in tabs.items() if tab.open), views[0])
with tabs[view]:
    if view == "What drives it":
        show_drivers()
    elif run.result.rows is None or own.result.rows is None:
        st.info(NO_ROWS.format("it cannot be split into new groups"), icon=":material/info:")
    elif view == "By a column":
        show_along(run, run.result.rows, found)
    elif view == "By two columns":
        show_grid(run.result.rows)
    else:
        show_person(own.result.rows)

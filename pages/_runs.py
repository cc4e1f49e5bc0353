"""The Model page's lower half: finished runs side by side, and what Auto tried."""

from collections.abc import Hashable

import pandas as pd
import streamlit as st

from _session import link, workspace
from _widgets import pick_found, show_chart
from _workspace import Run
from liftscope.present.effect_charts import typical_error
from liftscope.present.escape import markdown
from liftscope.present.estimates import effect_of
from liftscope.present.methods import runs_chart, tried_chart, tried_sentence
from liftscope.present.subject import units_of


def show_runs() -> None:
    space = workspace()
    run, runs = space.run, {one.number: one for one in space.runs}
    assert run is not None
    st.header("Runs side by side", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Every page shows", width="content")
        st.session_state["model_run"] = run.number
        st.selectbox(
            "The run that every page shows",
            list(runs),
            format_func=lambda number: f"{runs[number].name} ({runs[number].data_name})",
            label_visibility="collapsed",
            key="model_run",
            on_change=_choose_run,
        )
        link("effects", "See its effects")
    design, found = run.result.design, pick_found(run)
    # Only runs that ask the same question can share an axis.
    alike = [
        one
        for one in runs.values()
        if one.result.design.arms == design.arms and units_of(one.result.design) == units_of(design)
    ]
    summary = pd.DataFrame([_summary(one, found.index - 1, found.arm) for one in alike])
    st.table(summary.fillna("–").map(markdown), border="horizontal", hide_index=True)
    if len(alike) > 1:
        named = {one.name: one.result.findings[found.index - 1] for one in alike}
        show_chart(run.remember(("runs", found.arm, *named), lambda: runs_chart(design, named)), key="runs")
    else:
        st.caption("Run another method on this study to compare the two here.")

    if run.result.tried:
        tried = run.result.tried[found.index - 1]
        st.header("What Auto tried", anchor=False)
        st.markdown(markdown(tried_sentence(tried)))
        show_chart(run.remember(("tried", found.arm), lambda: tried_chart(design, found, tried)), key="tried")


def _choose_run() -> None:
    space = workspace()
    space.run = next((run for run in space.runs if run.number == st.session_state["model_run"]), space.run)


def _summary(run: Run, place: int, arm: Hashable) -> dict[str, str]:
    found, units = run.result.findings[place], units_of(run.result.design)
    test = found.heterogeneity
    line = {
        "Run": run.name + (" (out of date)" if workspace().is_out_of_date(run) else ""),
        "Average effect": effect_of(found.average.effect, units),
        "Does it vary?": "Yes" if test.varies else "No evidence",
        "Ranks people well?": "Confirmed" if test.ranking_confirmed else "Not confirmed",
    }
    if (truth := run.truth) is not None:
        error = run.remember(("error", arm), lambda: typical_error(run.analysis.effects[arm], truth[arm]))
        line["Error against the truth"] = units.effect(error, signed=False)
    return line | {"Time": f"{run.seconds:.1f} s" if run.seconds else "–"}

"""The Model page's lower half: finished runs side by side, and what Auto tried."""

from typing import Any

import pandas as pd
import streamlit as st

from liftscope.reporting.effect_charts import typical_error
from liftscope.reporting.escape import markdown
from liftscope.reporting.estimates import effect_of
from liftscope.reporting.methods import runs_chart, tried_chart, tried_sentence
from liftscope.reporting.numbers import counted
from liftscope.reporting.patterns import pattern_sentence
from liftscope.reporting.subject import units_of
from ui.blocks import arm_index, pick_arm, show_chart
from ui.controls import Binding, control
from ui.session import link, workspace
from ui.words import say
from ui.workspace import MOST_RUNS, Run, Workspace


def show_runs(run: Run) -> None:
    space, result, place = workspace(), run.analysis.result, arm_index(run) - 1
    names = {one.number: f"{one.name} ({one.analysis.name})" for one in space.runs}
    st.header("Runs side by side", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Every page shows", width="content")
        bound = Binding("run", run.number, _show_run)
        control(st.selectbox, "The run that every page shows", bound, names, label_visibility="collapsed")
        link("effects", "See its effects")
    if len(names) == MOST_RUNS:
        st.caption(f"Only {MOST_RUNS} runs are kept, so the next will take the place of the oldest.")

    pick_arm(run)
    alike = [one for one in space.runs if _question(one) == _question(run)]
    table = pd.DataFrame([_summary(one, place) for one in alike]).fillna("–").map(markdown)
    st.table(table, border="horizontal", hide_index=True)
    if len(alike) > 1:
        named = {one.name: one.analysis.result.findings[place] for one in alike}
        show_chart(run.remember(("runs", place, *named), lambda: runs_chart(result.design, named)))
    else:
        st.caption("Run another method on this study to compare the two here.")
    if apart := len(names) - len(alike):
        st.caption(f"Not compared here: {counted(apart, 'run')} on another table or for another question.")

    if result.candidates:
        tried, found = result.candidates[place], result.findings[place]
        st.header("What Auto tried", anchor=False)
        say(pattern_sentence(result, place))
        say(tried_sentence(tried))
        show_chart(run.remember(("tried", place), lambda: tried_chart(result.design, found, tried)))


def _question(run: Run) -> tuple[Any, ...]:
    """Only runs that ask the same of the same rows can share an axis."""
    design = run.analysis.result.design
    return run.draft.spec.table, design.roles.treatment, design.arms, design.arm_rows, units_of(design)


def _show_run(space: Workspace, number: int) -> None:
    for run in space.runs:
        if run.number == number:
            space.show(run)


def _summary(run: Run, place: int) -> dict[str, str]:
    found, units = run.analysis.result.findings[place], units_of(run.analysis.result.design)
    outdated = set(workspace().changes_since(run)) - {"the method"}
    line = {
        "Run": run.name + " (out of date)" * bool(outdated),
        "Average effect": effect_of(found.average.effect, units),
        "Does it vary?": "Yes" if found.heterogeneity.varies else "No evidence",
        "Ranks people well?": "Confirmed" if found.heterogeneity.ranking_confirmed else "Not confirmed",
    }
    if run.truth is not None:
        error = typical_error(run.analysis.effects[found.arm], run.truth[found.arm])
        line["Error against the truth"] = units.effect(error, signed=False)
    return line | {"Time": f"{run.seconds:.1f} s" if run.seconds else "–"}

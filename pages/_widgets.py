"""What pages share: a heading, a chart with its table, and what to say when opened too early."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Literal, NoReturn

import pandas as pd
import streamlit as st

from _session import kept, link, workspace
from _workspace import Run
from liftscope.present.chart import Chart
from liftscope.present.escape import markdown
from liftscope.present.theme import PLOTLY_CONFIG

if TYPE_CHECKING:
    from liftscope.data.roles import Roles
    from liftscope.evidence.checks import Check
    from liftscope.evidence.findings import ArmFindings


def heading(title: str, question: str) -> None:
    """The page's name and the question that it answers."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(title, anchor=False, width="content")
        st.caption(question)


def answer(sentence: str) -> None:
    """The page's answer, in plain words, in large type."""
    st.header(markdown(sentence), anchor=False)


def missing(what: str, page: str, label: str) -> NoReturn:
    """Say what the page lacks, link to where it is to be had, and stop."""
    st.info(markdown(what), icon=":material/info:")
    link(page, label)
    st.stop()


def need_roles() -> tuple[pd.DataFrame, Roles]:
    """The rows to analyse and their roles."""
    space = workspace()
    if space.rows is not None and space.roles is not None:
        return space.rows, space.roles
    if space.uploads:
        missing("First say which columns hold the treatment and the outcome.", "data", "Go to Data")
    missing("There is no data yet. Upload a table or try a sample.", "start", "Go to Start")


def need_run() -> Run:
    """The current result, with a warning if its data or settings have changed since."""
    space = workspace()
    if space.run is None:
        if space.job and space.job.active:
            st.info("The result will appear here when the analysis ends.", icon=":material/hourglass_top:")
            st.stop()
        need_roles()
        missing("There is no result yet. Pick a method and run the analysis.", "model", "Go to Model")
    if space.is_out_of_date(space.run):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning("**Out of date.** The data or settings have changed since.", icon=":material/history:")
            link("model", "Run it again")
    return space.run


def pick_arm(arms: Sequence[Hashable]) -> Hashable:
    """One of the treated arms, the same from page to page. With one arm there is nothing to ask."""
    if len(arms) == 1:
        return arms[0]
    return kept(
        st.segmented_control,
        "Treatment",
        list(arms),
        key="arm",
        default=arms[0],
        required=True,
        format_func=markdown,
        label_visibility="collapsed",
    )


def pick_found(run: Run) -> ArmFindings:
    """As pick_arm, for that arm's findings."""
    arms = run.result.design.treated_arms
    return run.result.findings[arms.index(pick_arm(arms))]


def show_check(check: Check) -> None:
    """A problem or a caution, with its next step."""
    grave = check.severity == "problem"
    step = f"  \n**Next step:** {markdown(check.next_step)}" if check.next_step else ""
    (st.error if grave else st.warning)(
        f"**{check.severity.capitalize()}:** {markdown(check.message)}{step}",
        icon=":material/report:" if grave else ":material/warning:",
    )


def show_table(table: pd.DataFrame, *, height: int | Literal["auto"] = "auto") -> None:
    """Cells and column names appear as typed; `st.table` would read them as Markdown."""
    days = {
        str(name): st.column_config.DateColumn(format="YYYY-MM-DD")
        for name, times in table.select_dtypes("datetime").items()
        if times.equals(times.dt.normalize())
    }
    st.dataframe(table, hide_index=True, placeholder="–", column_config=days, height=height)


def show_chart(chart: Chart, *, key: str) -> None:
    """The figure, with a camera button that saves it as an image, its note, and its table on request."""
    image = {"filename": re.sub(r"\W+", "-", chart.title).strip("-").lower()[:80], "scale": 3}
    config = {**PLOTLY_CONFIG, "displayModeBar": True, "toImageButtonOptions": image}
    with st.container(gap="xxsmall"):
        st.plotly_chart(chart.figure, key=key, config=config, alt=chart.title)
        if chart.note:
            st.caption(markdown(chart.note))
        with st.expander("The figures behind this chart", type="compact"):
            show_table(chart.table)
